import DOMPurify from 'dompurify';
import highlighter from 'highlight.js/lib/common';

/** A block is highlighted afresh as it grows, which beyond this would take longer than a frame. */
const maxLength = 30_000;

/** Themes colour these apart from the keywords of control flow, and the highlighter does not. */
const declaration =
  /(?<=class="hljs-)keyword(?=">(?:async|class|const|def|enum|extends|fn|fun|func|function|impl|interface|lambda|let|mut|new|private|protected|pub|public|readonly|static|struct|trait|type|val|var)<)/g;

/** A second guard: the highlighter already escapes the code. */
const sanitizing = { ALLOWED_TAGS: ['span'], ALLOWED_ATTR: ['class'] };

/** The code as HTML, unless its language is unknown. */
export function highlight(code: string, language: string): string | undefined {
  if (code.length > maxLength || !highlighter.getLanguage(language)) return undefined;
  const html = highlighter.highlight(code, { language }).value;
  return DOMPurify.sanitize(html.replace(declaration, 'declaration'), sanitizing);
}
