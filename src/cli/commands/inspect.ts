export function registerInspect(): void {}
