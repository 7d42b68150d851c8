/** Rules about who pushes, how, or to where. They win, as servers put several kinds in one message. */
const NOT_THE_CONTENT =
  /\b(un)?sign(ed|ing|atures?)\b|\bgpg\b|permission|\bscope\b|quota|protected|read.only|repository (has|is) (exceeded|over)/i;

/** What servers say of a commit's files or message. */
const THE_CONTENT =
  /too (big|large|long)|large files?|file ?size|\bsecrets?\b|file ?(path|name|extension)|commit message/i;

/** Whether other commits would get past a server that has refused a push in these words. If in doubt, no. */
export function hatCanFix(refusal: string): boolean {
  return THE_CONTENT.test(refusal) && !NOT_THE_CONTENT.test(refusal);
}
