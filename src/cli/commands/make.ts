export function registerMake(): void {}
