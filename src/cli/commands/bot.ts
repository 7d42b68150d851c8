export function registerBot(): void {}
