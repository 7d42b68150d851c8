export const id=7830,ids=[7830],modules={97830:(function(x,p,d){d.r(p),d.d(p,{formatIssue:()=>l,formatIssues:()=>$});var s=d(15240);function $(t){if(t.length===0)return"No open issues.";const a=t.map(({number:n,kind:o="-",status:e="-",title:i})=>[`#${n}`,(0,s.TN)(o),(0,s.TN)(e),i]),c=[0,1,2].map(n=>a.reduce((o,e)=>Math.max(o,e[n]?.length??0),0));return a.map(n=>n.map((o,e)=>o.padEnd(c[e]??0)).join("  ")).join(`
`)}function l(t){const{number:a,title:c,state:n,kind:o,status:e,project:i,parent:f,assignee:h,author:j,createdAt:E,url:I}=t,N={state:n,kind:o,status:e,project:i,parent:f&&`#${f}`,assignee:h,author:j.name,created:E,url:I},T=Object.entries(N).flatMap(([r,u])=>u?[`${`${r}:`.padEnd(10)}${(0,s.TN)(u)}`]:[]),g=t.comments.map(r=>{const u=r.note?" (team)":r.author.canWrite?"":" (no write permission)";return`${(0,s.TN)(r.author.name)}${u} \u2014 ${r.createdAt}
${m(r.body)}`});return[[`#${a} ${c}`,...T].join(`
`),m(t.body),...g].filter(Boolean).join(`

`)}function m(t){return(0,s.DJ)(t).replace(/^(?=.)/gm,"    ")}})};
