import type { RefObject, VNode } from 'preact';
import { useId } from 'preact/hooks';
import { formatInteger } from '../../../extension/base/text';
import { maxTypedCharacters } from '../../../extension/protocol/options/table';
import { Icon } from '../../common/icon';
import '../../common/options.css';
import { type Mentions, useMentions } from './use-mentions';

interface Props {
  input: RefObject<HTMLTextAreaElement | null>;
  label: string;
  placeholder?: string;
  text: string;
  onChange: (text: string) => void;
  onSubmit: () => void;
}

export const isSendable = (text: string): boolean => /\S/.test(text) && text.length <= maxTypedCharacters;

/** The text of a question, which suggests files after `@`. */
export function MessageInput({ input, label, placeholder, text, onChange, onSubmit }: Props): VNode {
  const listId = useId();
  const mentions = useMentions(input, onChange);
  const isSuggesting = mentions.files.length > 0;

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.isComposing || event.shiftKey) return;
    if (mentions.takeKey(event.key)) event.preventDefault();
    else if (event.key === 'Enter') {
      event.preventDefault();
      onSubmit();
    }
  };

  return (
    <>
      {isSuggesting && <Suggestions id={listId} mentions={mentions} />}
      <textarea
        ref={input}
        rows={1}
        aria-label={label}
        aria-autocomplete="list"
        aria-controls={isSuggesting ? listId : undefined}
        aria-activedescendant={isSuggesting ? `${listId}-${mentions.selected}` : undefined}
        placeholder={placeholder}
        value={text}
        onInput={(event) => {
          onChange(event.currentTarget.value);
          mentions.follow();
        }}
        onKeyDown={onKeyDown}
        onClick={mentions.close}
        onBlur={mentions.close}
      />
      {text.length > maxTypedCharacters && (
        <p class="problem" role="alert">
          A message can have {formatInteger(maxTypedCharacters)} characters. Shorten it by{' '}
          {formatInteger(text.length - maxTypedCharacters)}.
        </p>
      )}
    </>
  );
}

function Suggestions({ id, mentions: { files, selected, choose } }: { id: string; mentions: Mentions }): VNode {
  // Pressing the mouse would take the focus from the text, and so close the list.
  return (
    <ul class="suggestions" id={id} role="listbox" aria-label="Files" onMouseDown={(event) => event.preventDefault()}>
      {files.map(({ path, isExcluded }, index) => (
        <li
          key={path}
          id={`${id}-${index}`}
          role="option"
          aria-selected={index === selected}
          aria-label={isExcluded ? `${path}, excluded` : path}
          title={path}
          onClick={() => choose(index)}
        >
          <Icon name={isExcluded ? 'lock' : 'file'} />
          <span>{path.slice(path.lastIndexOf('/') + 1)}</span>
          <span class="folder">{path.slice(0, Math.max(0, path.lastIndexOf('/')))}</span>
        </li>
      ))}
    </ul>
  );
}
