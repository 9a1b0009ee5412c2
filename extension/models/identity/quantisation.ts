const label = /(?<![A-Z\d])(UD-)?([IT]?Q\d(_[A-Z\d]{1,3}(?![A-Z\d]))+|B?FP?(16|32)|MXFP4(_MOE)?|NVFP4)/gi;

/** Such as `Q4_K_M`. It is the last in the path, since a folder or a model's own name may have one too. */
export const quantisationIn = (path: string): string | undefined =>
  path.toUpperCase().match(label)?.at(-1)?.replace(/^FP/, 'F');

/** The text before, between and after the quantisations in a name. */
export const aroundQuantisations = (name: string): string[] => name.replace(label, '\0').split('\0');
