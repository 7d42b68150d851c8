const CI_FILE = new RegExp(
  [
    // Also a link or a submodule in the place of such a folder.
    String.raw`^\.(github|gitea|forgejo)($|/(workflows|actions)($|/))`,
    String.raw`(^|/)(action\.ya?ml|Jenkinsfile[^/]*|[^/]*\.gitlab-ci\.ya?ml)$`,
    String.raw`^\.(gitlab/ci|circleci|buildkite|woodpecker|semaphore|teamcity|tekton|builds|azure-pipelines)($|/)`,
    String.raw`^\.?(travis|cirrus|drone|woodpecker|appveyor|buildkite|bitrise|codemagic|cloudbuild|buildspec|(azure|bitbucket)-pipelines[\w.-]*)\.(ya?ml|json|star|jsonnet)$`,
    String.raw`^\.build\.yml$`,
  ].join('|'),
  'i',
);

/** Whether a host or a CI service runs this file when it is pushed, by its path alone. */
export function isCiFile(path: string): boolean {
  return CI_FILE.test(path);
}
