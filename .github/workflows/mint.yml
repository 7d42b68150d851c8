# GITHUB_TOKEN reaches no other repo, so this needs the secret BOTMINTER_TOKEN: a personal access
# token with the scopes repo and workflow.
name: Mint a team
run-name: Mint ${{ inputs.repository }}

on:
  workflow_dispatch:
    inputs:
      repository:
        description: The team repo, as owner/name (created if it is missing)
        required: true
      profile:
        description: The way of working
        type: choice
        options: [compact, scrum, rh-scrum]
      project:
        description: Name of a first project
      url:
        description: Git URL of its code
      board-repository:
        description: A repo whose issues labelled botminter the team works, as owner/name
      role:
        description: Role of a first member (compact has generalist)
      private:
        description: Create the repo as private
        type: boolean
        default: true

permissions: {}

jobs:
  mint:
    runs-on: ${{ vars.BOTMINTER_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./
        with:
          command: init
          repository: ${{ inputs.repository }}
          profile: ${{ inputs.profile }}
          project: ${{ inputs.project }}
          url: ${{ inputs.url }}
          board-repository: ${{ inputs.board-repository }}
          role: ${{ inputs.role }}
          private: ${{ inputs.private }}
          token: ${{ secrets.BOTMINTER_TOKEN || github.token }}
