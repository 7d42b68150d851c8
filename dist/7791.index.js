export const id=7791,ids=[7791],modules={};
