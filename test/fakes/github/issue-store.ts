import { HttpError } from './server.js';

const sameName = (a, b) => a.toLowerCase() === b.toLowerCase();

/** A repo's issues and labels. Tests call it to act as a person in the browser. */
export class IssueStore {
  issues = new Map();
  labels = [];
  /** Orders changes that fall within one second. */
  #ticks = 0;

  constructor(github, repo) {
    Object.assign(this, { github, repo });
  }

  /** With `isPull`, a pull request, which REST lists among the issues. */
  file(author, { title, body = '', labels = [], state = 'open', isPull = false }) {
    checkText(title, 256);
    checkText(body || '-', 65_536);
    const number = ++this.repo.lastNumber;
    const issue = { number, title, body, state, isPull, author: this.github.addAccount(author) };
    Object.assign(issue, { id: `I_${this.repo.fullName}#${number}`, createdAt: this.github.now() });
    Object.assign(issue, { labels: [], comments: [], events: [] });
    this.issues.set(number, issue);
    this.label(number, ...labels);
    return number;
  }

  get(number) {
    const issue = this.issues.get(Number(number));
    if (!issue) throw new HttpError(404, 'Not Found');
    return issue;
  }

  comment(author, number, body) {
    checkText(body, 65_536);
    const comment = { number: Number(number), author: this.github.addAccount(author), body };
    Object.assign(comment, { id: ++this.#ticks, createdAt: this.github.now() });
    this.#touch(this.get(number)).comments.push(this.#touch(comment));
    return comment;
  }

  /** Leaves the issue's own time alone, which is the harder case for a cache. */
  editComment(number, index, body) {
    this.#touch(this.get(number).comments.at(index)).body = body;
  }

  edit(number, fields) {
    const issue = this.#touch(this.get(number));
    if (issue.state === 'closed' && fields.state === 'open') {
      issue.events.push({ __typename: 'ReopenedEvent', createdAt: this.github.now() });
    }
    for (const key of ['title', 'body', 'state']) issue[key] = fields[key] ?? issue[key];
  }

  label(number, ...names) {
    const issue = this.#touch(this.get(number));
    for (const wanted of names) {
      const { name } = this.findLabel(wanted) ?? this.addLabel({ name: wanted, color: 'ededed' });
      if (issue.labels.includes(name)) continue;
      // GitHub lists an issue's labels in no order that tells which came last.
      issue.labels = [...issue.labels, name].sort();
      issue.events.push({
        __typename: 'LabeledEvent',
        createdAt: this.github.now(),
        label: { name },
      });
    }
  }

  unlabel(number, name) {
    const issue = this.get(number);
    if (!issue.labels.some((label) => sameName(label, name)))
      throw new HttpError(404, 'Label does not exist');
    this.#touch(issue).labels = issue.labels.filter((label) => !sameName(label, name));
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

  #touch(item) {
    return Object.assign(item, { updatedAt: this.github.now(), tick: ++this.#ticks });
  }
}

function checkText(text, limit) {
  if (!text?.trim() || [...text].length > limit) throw new HttpError(422, 'Validation Failed');
}
