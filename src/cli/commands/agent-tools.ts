export function registerAgentTools(): void {}
