export function registerRehearse(): void {}
