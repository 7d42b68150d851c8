name: Manage
run-name: ${{ inputs.command }} ${{ inputs.change || inputs.member || inputs.role || inputs.project }}

on:
  workflow_dispatch:
    inputs:
      command:
        description: What to do
        type: choice
        options:
          - status
          - ask
          - review
          - revert
          - steer
          - add-member
          - remove-member
          - pause
          - resume
          - add-project
          - create-workspace
          - board-setup
      question:
        description: What you want to know about the code (ask)
      change:
        description: Branch, or a pull request's number or URL (review); an issue's number (revert, steer)
      text:
        description: Words for the issue's hat (steer); the reason (revert)
      role:
        description: Role to hire (add-member)
      member:
        description: Member's name (for add-member, default is the role)
      copy:
        description: Member to copy, with its settings (add-member)
      project:
        description: Project's name (add-project, default is the end of the URL)
      url:
        description: Git URL of the project's code (add-project)
      setup:
        description: Command that prepares a checkout, such as npm ci (add-project)
      checks:
        description: Command that code must pass, such as npm test (add-project)

permissions: {}

jobs:
  manage:
    runs-on: ${{ vars.BOTMINTER_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 15
    permissions:
      contents: write
      issues: write # board-setup makes labels
      pull-requests: write # only if the branch is protected
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./.botminter
        with:
          command: ${{ inputs.command }}
          question: ${{ inputs.question }}
          change: ${{ inputs.change }}
          text: ${{ inputs.text }}
          role: ${{ inputs.role }}
          member: ${{ inputs.member }}
          copy: ${{ inputs.copy }}
          project: ${{ inputs.project }}
          url: ${{ inputs.url }}
          setup: ${{ inputs.setup }}
          checks: ${{ inputs.checks }}
          pull-request: true
          token: ${{ secrets.BOTMINTER_TOKEN || github.token }}
          project-token: ${{ secrets.BOTMINTER_PROJECT_TOKEN }}
          app-id: ${{ vars.BOTMINTER_APP_ID }}
          app-private-key: ${{ secrets.BOTMINTER_APP_PRIVATE_KEY }}
