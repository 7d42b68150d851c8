export const id=3912,ids=[3912,2443],modules={70933:(function(P,c,t){t.d(c,{q:()=>r});function r(i){try{return JSON.parse(i)}catch{return}}}),4913:(function(P,c,t){t.d(c,{MV:()=>l,Qm:()=>x,RY:()=>e,ZM:()=>f,a$:()=>D});var r=t(27704),i=t(15240),o=t(12450);const e="PROCESS.md",[u,m]=["<!-- diagram:start -->","<!-- diagram:end -->"],d=new RegExp(`${u}[^]*?${m}`);function D(n){const a=(0,o.b6)(n.get(e));if(!n.has(r.x6)||d.test(a))return x(n);const s=`${a.trimEnd()||"# Process"}

${u}
${m}
`;return(0,o.Lw)(n,new Map([[e,(0,o.Ex)(s)]]))}function x(n){return g(n,"")}async function l(n){if(!n.has(r.x6))return n;const{parseProcess:a}=await Promise.all([t.e(5300),Promise.all([5041,1e5,100005,100015,100021].map(t.e))]).then(t.bind(t,55300)),{processDiagram:s}=await Promise.all([t.e(5300),Promise.all([4016,1e5,100005,100015,100021].map(t.e))]).then(t.bind(t,46876));return g(n,`
${s(a((0,o.b6)(n.get(r.x6)))).trim()}

`)}async function f(n,a){const s=d.exec(n);if(!s)return;const E=new Map([[e,(0,o.Ex)(s[0])],[r.x6,(0,o.Ex)(a)]]);return(0,i.TN)((0,o.b6)((await l(E)).get(e)))===(0,i.TN)(s[0])?void 0:n.slice(0,s.index).split(`
`).length}function g(n,a){const s=(0,o.b6)(n.get(e));if(!d.test(s))return n;const E=s.replace(d,()=>`${u}
${a}${m}`);return(0,o.Lw)(n,new Map([[e,(0,o.Ex)(E)]]))}})};
