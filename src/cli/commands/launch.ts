export function registerLaunch(): void {}
