export function registerValidate(): void {}
