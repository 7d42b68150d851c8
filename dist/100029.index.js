export const id=100029,ids=[100029],modules={4073:(function(y,O,g){g.d(O,{z:()=>m});var c=g(38815),h=g(12450);function m(n,e,t){const s=(0,h.b6)(n),r=(0,c.Tp)(s),o=(0,c.jh)(r.contents)&&E(s,r.contents,e,t);S(r,e),r.setIn(e,t);const l=o&&W(o,r.toJS())?o:r.toString({lineWidth:0}),i=n?.content.toString()??"",d=i.startsWith("\uFEFF")?"\uFEFF":"";return(0,h.Ex)(d+(i.includes(`\r
`)?l.replaceAll(`
`,`\r
`):l))}function S(n,e){for(let t=1;t<e.length;t++){const s=e.slice(0,t);(0,c.jh)(n.getIn(s))||n.setIn(s,n.createNode({}))}}function W(n,e){const t=(0,c.Tp)(n);return t.errors.length===0&&JSON.stringify(t.toJS())===JSON.stringify(e)}function E(n,e,t,s){const[r,...o]=t;if(e.flow||!e.range)return;const l=e.range[0]-(n.lastIndexOf(`
`,e.range[0])+1),i=e.items.find(a=>(0,c.jn)(a.key)&&String(a.key.value)===r)?.value;if(!(0,c.Ll)(i)||!i.range)return _(n,e.range[1],l,t,s);const[d,u]=i.range;if(o.length===0)return n.slice(0,d)+(0,c.As)(s,{lineWidth:0}).trimEnd()+n.slice(u);if((0,c.jh)(i)&&i.items.length>0)return E(n,i,o,s);const f=n.slice(0,d).trimEnd();return _(f+n.slice(u),f.length,l+2,o,s)}function _(n,e,t,s,r){const o=n.endsWith(`
`)?n:`${n}
`,l=o.indexOf(`
`,e-1)+1,i=s.reduceRight((u,f)=>({[f]:u}),r),d=(0,c.As)(i,{lineWidth:0}).replace(/^(?=.)/gm," ".repeat(t));return o.slice(0,l)+d+o.slice(l)}})};
