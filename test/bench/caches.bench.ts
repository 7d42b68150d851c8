import which from 'which';
import { cachedProject } from '../project/cached-project.js';
import { Sandbox } from '../helpers/sandbox.js';
import { median, timeMs } from './measure.js';

const ROUNDS = 5;
const CHECK = 'go vet ./... && go test ./...';

const source = (round) => `package shop

import ("encoding/json"; "net/http")

func Serve(w http.ResponseWriter, _ *http.Request) { json.NewEncoder(w).Encode(${round}) }
`;

const FILES = {
  'go.mod': 'module shop\n\ngo 1.20\n',
  'shop.go': source(0),
  'shop_test.go': `package shop

import ("net/http/httptest"; "testing")

func TestServe(t *testing.T) {
  w := httptest.NewRecorder()
  if Serve(w, nil); w.Body.Len() == 0 { t.Fail() }
}
`,
};

/** Each round changes the code first, as a hat does, so that neither side has the result cached. */
export default async function bench() {
  if (!['go', 'bwrap'].every((name) => which.sync(name, { nothrow: true })))
    return [{ name: 'Not measured', measured: 'It needs go and bubblewrap.' }];
  const box = new Sandbox();
  const env = { GOTOOLCHAIN: 'local', GOPROXY: 'off' };
  const { branch } = await cachedProject(box, { checks: [CHECK] }, { files: FILES, env });
  const times = { confined: [], bare: [] };
  for (let round = 0; round <= ROUNDS; round++) {
    const check = await branch({ 'shop.go': source(round + 1) });
    const sides = {
      confined: async () => (await check())?.output,
      bare: async () => {
        const { code, stderr } = await box.spawn('sh', ['-c', CHECK], { cwd: 'app', env }).done;
        return code === 0 ? undefined : stderr;
      },
    };
    for (const [side, run] of Object.entries(sides)) {
      const ms = await timeMs(async () => {
        const failure = await run();
        if (failure !== undefined) throw new Error(`${side}: ${failure}`);
      });
      times[side].push(ms);
    }
  }
  const [confined, bare] = [times.confined, times.bare].map((all) => median(all.slice(1)));
  const seconds = (ms) => `${(ms / 1000).toFixed(2)} s`;
  return [
    {
      name: 'A second confined check of a small Go project, beside a warm one outside',
      measured: `${(confined / bare).toFixed(2)}× (${seconds(confined)} against ${seconds(bare)}; cold, ${seconds(times.bare[0])})`,
      mark: 'at most 1.5×',
      met: confined <= 1.5 * bare,
    },
  ];
}
