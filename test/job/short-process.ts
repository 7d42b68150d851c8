/** compact's sorts of status, with one hat where it has several. */
export const SHORT_PROCESS = `
roles: { dev: 💻, architect: 🏗️, po: 📝 }
kinds: { epic: design, story: build }
statuses:
  design:
    role: architect
    hat: arch_designer
    writes: ['knowledge/designs/epic-{issue}.md']
    outcomes: { done: design-review }
  design-review:
    role: po
    gate: { reviews: design }
    outcomes: { approved: breakdown, rejected: design }
  breakdown:
    role: architect
    hat: arch_breakdown
    children: [story]
    outcomes: { done: in-progress }
  in-progress:
    auto: children-closed
    outcomes: { done: accept }
  build:
    role: dev
    hat: dev_implementer
    code: write
    checks: true
    outcomes: { done: finish }
  finish:
    auto: merge-into-parent
    outcomes: { merged: done, no-parent: accept, conflict: build }
  accept:
    role: po
    gate: { merges: true }
    outcomes: { approved: done, rejected: { epic: breakdown, default: build }, conflict: build }
`;

export const SHORT_HATS = ['arch_designer', 'arch_breakdown', 'dev_implementer'];
