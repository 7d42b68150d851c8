export const id=8941,ids=[8941],modules={};
