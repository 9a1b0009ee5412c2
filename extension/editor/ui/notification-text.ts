/** A notification makes a link of `[text](address)`, also to a command, and names come from files. */
export const withoutLinks = (text: string): string => text.replaceAll('](', '] (');
