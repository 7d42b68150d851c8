export const id=1189,ids=[1189],modules={};
