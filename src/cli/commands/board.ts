export function registerBoard(): void {}
