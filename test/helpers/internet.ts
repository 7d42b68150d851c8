import { loopbackServer } from './loopback.js';

// Loaded into the member. Each name gets an address that counts as public, and none can be dialled.
const RESOLVER = `
const [dns, fs, net] = ['dns', 'fs', 'net'].map(require);
dns.promises.lookup = async (name) => {
  fs.appendFileSync(__dirname + '/lookups', name + '\\n');
  return [{ address: '93.184.216.34', family: 4 }];
};
const { connect } = net;
net.connect = (options, ...rest) => {
  if (!/^(127\\.0\\.0\\.1|localhost)$/.test(options.host ?? 'localhost')) throw new Error('Not loopback');
  return connect(options, ...rest);
};
require('module').syncBuiltinESMExports();
`;

/**
 * Makes every name a public host for what the box starts. One proxy on loopback answers for them all.
 * `seen()` are the names that were looked up or asked for since its last call.
 */
export async function fakeInternet(
  box,
  answer = ({ headers }, response) => response.end(`${headers.host}\n`),
) {
  const proxy = await loopbackServer(answer);
  box.write('lookups', '');
  Object.assign(box.env, {
    NODE_OPTIONS: `--require ${box.write('resolver.cjs', RESOLVER)}`,
    ...{ HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url },
  });
  const seen = () => {
    const asked = proxy.requests.splice(0).map(({ headers }) => headers.host);
    const names = [...asked, ...box.read('lookups').split('\n').filter(Boolean)];
    box.write('lookups', '');
    return [...new Set(names)].sort();
  };
  return { seen };
}
