/** A status item and a picker's rows draw `$(name)` as an icon, and names come from files. */
export const withoutIcons = (text: string): string => text.replace(/\$\([a-z\d-]+(~[a-z]+)?\)/gi, '\\$&');
