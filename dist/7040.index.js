export const id=7040,ids=[7040],modules={4378:(function(i,n,o){o.d(n,{t:()=>t});function t({file:e,line:d,column:u,message:c}){return`${e}:${d}:${u}: ${c}`}})};
