import { HttpError } from './server.js';

const sameName = (a, b) => a.toLowerCase() === b.toLowerCase();

/**
 * A repo's issues and labels. Tests call it to act as a person in the browser: `operator`, or whoever
 * `as(login)` names.
 */
export class IssueStore {
  issues = new Map();
  labels = [];
  actor = 'operator';
  /** Orders changes that fall within one second. */
  counter = { ticks: 0 };

  constructor(github, repo) {
    Object.assign(this, { github, repo });
  }

  as(actor) {
    return Object.assign(Object.create(this), { actor });
  }

  /** With `isPull`, a pull request, which REST lists among the issues. */
  file(author, { title, body = '', labels = [], assignees = [], state = 'open', isPull = false }) {
    checkText(title, 256);
    checkText(body || '-', 65_536);
    const number = ++this.repo.lastNumber;
    const issue = { number, title, body, state, isPull, author: this.github.addAccount(author) };
    Object.assign(issue, { id: `I_${this.repo.fullName}#${number}`, createdAt: this.github.now() });
    Object.assign(issue, { labels: [], assignees: [], comments: [], events: [], store: this });
    Object.assign(issue, { subIssues: [], blockedBy: [], mentions: [], past: [] });
    if (this.github.listLagMs > 0) issue.past.push({ until: this.shownFrom() });
    this.issues.set(number, issue);
    this.as(author).label(number, ...labels);
    this.as(author).assign(number, ...assignees);
    this.mention(issue);
    return number;
  }

  get(number) {
    const issue = this.issues.get(Number(number));
    if (!issue) throw new HttpError(404, 'Not Found');
    return issue;
  }

  /** An issue as lists show it, which is as it was `listLagMs` ago. Undefined if it is newer. */
  asListed(issue) {
    const late = issue.past.find(({ until }) => until > Date.now() + this.github.skewMs);
    return late ? late.issue : issue;
  }

  listed() {
    return [...this.issues.values()].flatMap((issue) => this.asListed(issue) ?? []);
  }

  comment(author, number, body) {
    checkText(body, 65_536);
    const comment = { number: Number(number), author: this.github.addAccount(author), body };
    Object.assign(comment, { id: ++this.counter.ticks, createdAt: this.github.now(), editors: [] });
    this.touch(this.change(number)).comments.push(this.touch(comment));
    return comment;
  }

  /** Leaves the issue's own time alone, which is the harder case for a cache. */
  editComment(number, index, body) {
    const { comments } = this.change(number);
    const old = comments.at(index);
    const editors = [...old.editors, this.github.addAccount(this.actor)];
    const edited = { ...old, body, editors, lastEditedAt: this.github.now() };
    comments[comments.indexOf(old)] = this.touch(edited);
  }

  edit(number, { title, body, state, state_reason: reason = 'completed' }) {
    if (title !== undefined) checkText(title, 256);
    const issue = this.touch(this.change(number));
    if (title !== undefined && title !== issue.title) this.record(issue, 'RenamedTitleEvent');
    if (body !== undefined && body !== issue.body) issue.lastEditedAt = this.github.now();
    if (state !== undefined && state !== issue.state) {
      this.record(issue, state === 'open' ? 'ReopenedEvent' : 'ClosedEvent');
      issue.stateReason = state === 'open' ? 'REOPENED' : reason.toUpperCase();
    }
    Object.assign(issue, { title: title ?? issue.title, body: body ?? issue.body });
    issue.state = state ?? issue.state;
    this.mention(issue);
  }

  label(number, ...names) {
    const issue = this.touch(this.change(number));
    for (const wanted of names) {
      const { name } = this.findLabel(wanted) ?? this.addLabel({ name: wanted, color: 'ededed' });
      if (issue.labels.includes(name)) continue;
      // GitHub lists an issue's labels in no order that tells which came last.
      issue.labels = [...issue.labels, name].sort();
      this.record(issue, 'LabeledEvent', { label: { name } });
    }
  }

  /** Leaves the issue's own time alone, which is the harder case for a cache. */
  setType(number, name) {
    this.record(Object.assign(this.change(number), { issueType: { name } }), 'IssueTypeAddedEvent');
  }

  unlabel(number, name) {
    if (!this.get(number).labels.some((label) => sameName(label, name)))
      throw new HttpError(404, 'Label does not exist');
    const issue = this.touch(this.change(number));
    issue.labels = issue.labels.filter((label) => !sameName(label, name));
    this.record(issue, 'UnlabeledEvent', { label: { name } });
  }

  assign(number, ...logins) {
    const issue = this.touch(this.change(number));
    for (const login of logins) {
      if (!this.repo.collaborators[login]) throw new HttpError(422, 'Validation Failed');
      issue.assignees.push(login);
      this.record(issue, 'AssignedEvent', { assignee: { __typename: 'User', login } });
    }
  }

  unassign(number, login) {
    const issue = this.touch(this.change(number));
    issue.assignees = issue.assignees.filter((each) => each !== login);
    this.record(issue, 'UnassignedEvent');
  }

  /** Like `block`, it moves no issue's time. `parent` may be an issue of another repo. */
  adopt(number, parent) {
    if (this.get(number).parent) throw new HttpError(422, 'Sub issue may only have one parent');
    if (parent.subIssues.length >= 100) throw new HttpError(422, 'Too many sub-issues');
    const child = Object.assign(this.change(number), { parent });
    parent.store.change(parent.number).subIssues.push(child);
    this.record(child, 'ParentIssueAddedEvent');
    parent.store.as(this.actor).record(parent, 'SubIssueAddedEvent');
  }

  block(number, blocker) {
    const { blockedBy } = this.get(number);
    if (blockedBy.includes(blocker) || blockedBy.length >= 50 || blocker === this.get(number))
      throw new HttpError(422, 'Validation Failed');
    this.change(number).blockedBy.push(blocker);
    this.record(this.get(number), 'BlockedByAddedEvent');
  }

  unblock(number, blocker) {
    const issue = this.change(number);
    issue.blockedBy = issue.blockedBy.filter((each) => each !== blocker);
    this.record(issue, 'BlockedByRemovedEvent');
  }

  findLabel(name) {
    return this.labels.find((label) => sameName(label.name, name));
  }

  addLabel({ name, color }) {
    checkText(name, 50);
    if (this.findLabel(name) || !/^[0-9a-f]{6}$/i.test(color))
      throw new HttpError(422, 'Validation Failed');
    this.labels.push({ name, color });
    return { name, color };
  }

  /** The issue, about to be changed. Lists go on showing it as it is now. */
  change(number) {
    const issue = this.get(number);
    if (this.github.listLagMs > 0) {
      const fields = Object.entries(issue).map(([key, v]) => [key, Array.isArray(v) ? [...v] : v]);
      issue.past.push({ until: this.shownFrom(), issue: Object.fromEntries(fields) });
    }
    return issue;
  }

  shownFrom() {
    return Date.now() + this.github.skewMs + this.github.listLagMs;
  }

  touch(item) {
    return Object.assign(item, { updatedAt: this.github.now(), tick: ++this.counter.ticks });
  }

  record(issue, __typename, fields = {}) {
    const actor = this.github.addAccount(this.actor);
    const id = ++this.counter.ticks;
    issue.events.push({ __typename, id, createdAt: this.github.now(), actor, ...fields });
  }

  /** A `#N` in a body shows in the timeline of that issue, and does not move its time. */
  mention(source) {
    for (const [, number] of source.body.matchAll(/(?<![\w/])#(\d+)/g)) {
      const isNew = this.issues.get(Number(number))?.mentions.includes(source) === false;
      if (isNew) this.change(number).mentions.push(source);
    }
  }
}

function checkText(text, limit) {
  if (!text?.trim() || [...text].length > limit) throw new HttpError(422, 'Validation Failed');
}
