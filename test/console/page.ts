import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../helpers/sandbox.js';

const AXE = readFileSync(join(ROOT, 'node_modules/axe-core/axe.min.js'), 'utf8');

/**
 * A tab at `url`. `mishaps` gathers what must never happen: an error, a dialog, a new window, a
 * breach of the content policy, or a request for anything but the console's own files, which is not sent.
 */
export async function openTab(browser, url) {
  // Without a GPU, a turning icon keeps a core busy.
  const context = await browser.newContext({
    viewport: { width: 1280, height: 860 },
    reducedMotion: 'reduce',
  });
  const page = await context.newPage();
  const mishaps = [];
  const root = url.replace(/[^/]*(#.*)?$/, '');
  page.setDefaultTimeout(60_000);
  page.on('pageerror', (error) => mishaps.push(error.message));
  page.on('popup', () => mishaps.push('a new window'));
  page.on('dialog', (dialog) => mishaps.push(dialog.message()) && dialog.dismiss());
  page.on(
    'console',
    (line) => /Content.Security|Trusted/i.test(line.text()) && mishaps.push(line.text()),
  );
  await context.route(
    (wanted) => !wanted.href.startsWith(root),
    (route) => mishaps.push(route.request().url()) && route.abort(),
  );
  await page.goto(url);
  return {
    page,
    mishaps,
    sees: (text) => page.getByText(text).first().waitFor(),
    press: (name) => page.getByRole('button', { name, exact: true }).click(),
    go: (path) => page.evaluate((hash) => void (location.hash = hash), `#/${path}`),
    /** What axe calls serious or critical, and whether the page is wider than the screen. */
    async faults() {
      if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(AXE);
      return page.evaluate(async () => {
        const { violations } = await window.axe.run({
          resultTypes: ['violations'],
          preload: false,
        });
        const { scrollWidth, clientWidth } = document.documentElement;
        return violations
          .filter(({ impact }) => impact === 'serious' || impact === 'critical')
          .flatMap(({ id, nodes }) =>
            nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
          )
          .concat(scrollWidth > clientWidth ? [`${location.hash} is too wide`] : []);
      });
    },
  };
}
