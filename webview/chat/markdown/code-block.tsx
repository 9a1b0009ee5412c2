import { createContext, type VNode } from 'preact';
import { useContext, useMemo } from 'preact/hooks';
import { host } from '../host';
import { CopyTool, Tool } from '../tool';
import './code-block.css';
import { highlight } from './highlight';

/** Of the turn whose reply is being rendered. Its attachments say where code belongs. */
export const TurnIndex = createContext(0);

export function CodeBlock({ code, language }: { code: string; language: string }): VNode {
  const turn = useContext(TurnIndex);
  const html = useMemo(() => highlight(code, language), [code, language]);
  return (
    <div class="code-block" role="group" aria-label={`${language} code`.trim()}>
      <header class="muted">
        <span>{language}</span>
        <Tool icon="diff" label="Apply in a diff" onClick={() => host.post({ kind: 'apply', code, language, turn })} />
        <Tool
          icon="insert"
          label="Insert at the cursor"
          onClick={() => host.post({ kind: 'insert', code, language })}
        />
        <CopyTool label="Copy code" text={code} />
      </header>
      <pre tabIndex={0}>
        {html === undefined ? <code>{code}</code> : <code dangerouslySetInnerHTML={{ __html: html }} />}
      </pre>
    </div>
  );
}
