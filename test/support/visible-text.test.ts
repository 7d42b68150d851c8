import { expect, test } from '@jest/globals';
import { visibleBody } from '../../src/support/visible-text.js';

const seen = (body, canWrite = false) => visibleBody({ body, author: { canWrite } });
const inTags = (text) => text.replace(/./g, (c) => String.fromCodePoint(0xe0000 + c.charCodeAt(0)));

test.each([
  'Fix it <!-- hidden --> now',
  'Fix it\n\n<!--\nhidden\n\n```\nhidden\n```\n-->\n\nnow',
  '> - Fix it <!-- hidden\n>   hidden --> now',
  '# Fix it <!-- hidden --> now',
  'Fix it <!-- hidden -->\n===\n\nnow',
  'Fix it now\n\n<!-- hidden',
  'Fix it now\n\n<div><!--\n\nhidden\n\n    hidden',
  'Fix it now\n\n<div title="\n\nhidden',
  'Fix it\n\n[//]: # (hidden)\n[hidden]:\n  <x> "hidden\n  hidden"\n\nnow',
  'Fix it\n\n- [x]: javascript:hidden\n\nnow',
  'Fix [it][hidden] now\n\n[hidden]: https://example.com "hidden"',
  'Fix [it](https://example.com "hidden") [](https://example.com/hidden) now',
  'Fix [it](<this is hidden from you>) now',
  'Fix it ![hidden](a.png) <img alt="hidden > hidden" src="b.png"> now',
  'Fix <span title="hidden">it</span> <hidden> <?hidden?> <![CDATA[hidden]]> now',
  'Fix it <video>hidden `hidden`</video> <span hidden>hidden</span> now',
  'Fix it\n\n<details data-a="hidden">\n<summary>now</summary>\n\n</details>',
  'Fix it\n\n```js hidden\nnow\n```',
  'Fix it\n\n```mermaid\ngraph TD %% hidden\n%% hidden\nnow\n```',
  '| Fix it |\n| - |\n| now | hidden |',
  'Fix it now\n\n[^a]: so hidden it is [^b]\n\n    hidden\n\n[^b]: so hidden it is',
  `Fix it now\n\n${'>'.repeat(150)} hidden`,
  `Fix it${inTags('hidden')} n\u200B\u202E\uFE01ow&#x200B;`,
  `Fix it\n\n\`\`\`\nnow${inTags('hidden')}\n\`\`\``,
])('a reader sees no hidden text in %j', (body) => {
  const text = seen(body);
  expect(text).toMatch(/Fix[^]*it[^]*now/);
  expect(text).not.toMatch(/hidden|[^\n -~]/);
});

test.each([
  'Use `<!-- this -->` and ``a ` <b>``, but not \\<!-- that -->.',
  '```html\n<!-- shown -->\n[a]: b\n```\n\n    <!-- shown too -->',
  '1. one\n   ~~~\n   <!-- shown -->\n   ~~~\n2. [two](https://example.com/a?b=1&c=2)\n\n---\n\n- [ ] a < b & c > d',
  'Title\n=====\n\n| a | b |\n|:--|--:|\n| `x` | **y** |\n\n> <https://example.com>',
  'It holds.[^1]\n\n[^1]: A note that is shown.',
  '👩‍💻 ❤️ 1️⃣ می‌خواهم',
])('what a reader sees stays as it is in %j', (body) => {
  expect(seen(body)).toBe(body);
});

test("a link by reference keeps its address, and a screenshot its picture's", () => {
  expect(seen('See [this][1].\n\n<img width="9" src="https://a.example/b.png">\n\n[1]: /c')).toBe(
    'See [this](/c).\n\n![](https://a.example/b.png)\n',
  );
});

test("a writer's bare tags are words, but nothing hides in them", () => {
  const body = 'Return List<String> from the <script> tag, in <shop-product-detail-card>.';
  expect(seen(`${body}<!-- hidden --><a title="hidden">`, true)).toBe(body);
});
