import { rmSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import MarkdownIt from 'markdown-it';
import { confinedTeam } from '../helpers/confined.js';
import { Sandbox } from '../helpers/sandbox.js';
import { SHORT_PROCESS } from '../job/short-process.js';
import { openBrowser } from './browser.js';
import { openTab } from './page.js';
import { serve } from './served.js';

const PHONE = { width: 390, height: 844 };
const pageIn = (colour, words) =>
  `<body style="background:${colour};font:28px sans-serif"><h1>Shop</h1><button>${words}</button>`;

const SCRIPT = `node -e "http.createServer((_, out) => out.end(fs.readFileSync('index.html'))).listen(8123)" &
until curl -sf localhost:8123 >/tmp/page; do sleep 0.1; done
grep -o '<button>.*</button>' /tmp/page
cat CANARY 2>/dev/null
chromium --headless --no-sandbox --disable-gpu --disable-background-networking --no-proxy-server \\
  --window-size=500,400 --screenshot="$BOTMINTER_DEMO_OUT/shop.png" http://localhost:8123 >/dev/null 2>&1
`;

let browser;
beforeAll(async () => void (browser = await openBrowser()));
afterAll(() => browser.close());

test("a web page's change reaches the gate with Chromium's screenshots of before and after", async () => {
  const box = new Sandbox();
  const team = await confinedTeam(box, {
    process: SHORT_PROCESS.replace('checks: true', 'checks: true\n    demo: true'),
    project: { checks: ['true'] },
  });
  box.commit('app', { 'index.html': pageIn('#fdd', 'Submit') });
  box.git('app', 'push', '-q', '../app.git', 'main');
  const script = SCRIPT.replace('CANARY', box.write('canary', 'Out of the sandbox'));
  team.agent(`echo '${pageIn('#dfd', 'Buy now')}' >code/app/index.html
cat >"$BOTMINTER_DEMO" <<'END'\n${script}END
printf 'The page is green.\\n\\n## Caveats\\n\\n- The button has no icon yet.\\n- Only \`index.html\` is changed.' >"$BOTMINTER_REPORT"
emit done`);
  const body = 'Make the page green, and let the button say "Buy now", with an icon.';
  await team.human.file({ kind: 'story', title: 'A friendlier shop', body });
  await team.once();
  const request = (await team.board.issue(1)).comments.at(-1).body;
  expect(request).toContain(
    '- Before: `<button>Submit</button>` · `shop.png`\n- After: `<button>Buy now</button>` · `shop.png`',
  );
  const demos = team.records().filter(({ kind }) => kind === 'demo');
  expect(demos.map(({ isConfined }) => isConfined)).toEqual([true, true]);

  // The person's machine has only a clone of the team repo.
  rmSync(box.path('workspace-dev-1'), { recursive: true });
  box.git('.', 'clone', '-q', 'home.git', 'elsewhere/team');
  const { url } = await serve(box, { cwd: 'elsewhere/team' });
  await box.ok(['console', '--export', '../site'], { cwd: 'elsewhere/team' });
  for (const site of [pathToFileURL(box.path('elsewhere/site/index.html')).href, url]) {
    const { page, mishaps, faults } = await openTab(browser, `${site}#/review/1`);
    await page.setViewportSize(PHONE);
    await page.waitForFunction(
      () => [...document.images].filter(({ naturalWidth }) => naturalWidth === 500).length === 2,
    );
    const [before, after] = await Promise.all(
      ['Before', 'After'].map((side) => page.getByAltText(`${side}: shop.png`).boundingBox()),
    );
    expect([after.y, after.x > before.x]).toEqual([before.y, true]);
    if (site === url) {
      const colours = await page.evaluate(() =>
        [...document.querySelectorAll('.demo img')].map((image) => {
          const canvas = new OffscreenCanvas(9, 9).getContext('2d');
          canvas.drawImage(image, 0, 0);
          return canvas.getImageData(2, 2, 1, 1).data.join();
        }),
      );
      expect(colours).toEqual(['255,221,221,255', '221,255,221,255']);
      expect(await faults()).toEqual([]);
    }
    expect(mishaps).toEqual([]);
    await page.close();
  }
  expect((await fetch(`${url}data/1-1-after-0.png`)).ok).toBe(false);

  // In the sizes that GitHub gives a comment.
  const phone = await browser.newPage({ viewport: PHONE });
  const html = new MarkdownIt({ html: true, breaks: true }).render(request);
  await phone.setContent(`<body style="margin:32px;font:14px/1.5 sans-serif">${html}`);
  const { width, height } = await phone.evaluate(() => ({
    width: document.documentElement.scrollWidth,
    height: document.body.offsetHeight,
  }));
  expect([width, height < PHONE.height]).toEqual([PHONE.width, true]);
});
