// init + add-member + create-workspace, beside a plain script that copies and commits the same files.
import { ROOT, Sandbox } from '../helpers/sandbox.js';
import { sideBySide } from './measure.js';

const ROUNDS = 15;
const MARK = 2;

const BOTMINTER = `
node "$ROOT/dist/cli.js" init --repo=team --profile=rh-scrum
cd team
node "$ROOT/dist/cli.js" add-member human-assistant
node "$ROOT/dist/cli.js" create-workspace human-assistant`;

const PLAIN = `
node -e 0; node -e 0; node -e 0
profile="$ROOT/skeletons/profiles/rh-scrum"
cp -R "$ROOT/skeletons/team-repo" team
cp -R "$profile/PROCESS.md" "$profile/CLAUDE.md" "$profile/knowledge" "$profile/invariants" team
cp -R "$ROOT/skeletons" team/.team-template
mkdir team/.botminter
cp -R "$ROOT/action.yml" "$ROOT/dist" team/.botminter
cd team
git init -q -b main; git add -A; git commit -qm 'Initial team repo'
cp -R .team-template/profiles/rh-scrum/members/human-assistant team/
git add team; git commit -qm 'Add team member'
git init -q -b main ../workspace
cd ../workspace
git -c protocol.file.allow=always submodule -q add -b main ../team team-repo
cp -R team-repo/team/human-assistant/. .
git add -A; git commit -qm 'Initial workspace'`;

export default async function bench() {
  const box = new Sandbox();
  const job = (name, script) => async (round) => {
    const steps = `mkdir ${name}-${round}; cd ${name}-${round}${script}`;
    const { code, stderr } = await box.spawn('sh', ['-ec', steps], { env: { ROOT } }).done;
    if (code !== 0) throw new Error(stderr);
  };
  const [ours, plain] = await sideBySide([job('ours', BOTMINTER), job('plain', PLAIN)], ROUNDS);
  return [
    { name: 'cp, git and three bare Node starts', measured: `${plain.toFixed(0)} ms` },
    {
      name: 'init + add-member + create-workspace',
      measured: `${ours.toFixed(0)} ms, ${(ours / plain).toFixed(2)}×`,
      mark: `at most ${MARK}×`,
      met: ours <= plain * MARK,
    },
  ];
}
