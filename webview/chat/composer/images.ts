import { maxImageBytes } from '../../../extension/protocol/engine-api';
import { host } from '../host';

/** Attaches the images that were pasted or dropped. Anything else is left to the browser. */
export function attachImagesOf(event: Event, transfer: DataTransfer | null): void {
  const images = [...(transfer?.files ?? [])].filter(({ type }) => type.startsWith('image/'));
  // Word processors copy a picture of the text along with the text.
  if (images.length === 0 || transfer?.types.includes('text/rtf')) return;
  event.preventDefault();
  images.forEach(attach);
}

function attach(file: File): void {
  const post = (data: string): void => host.post({ kind: 'attachImage', name: file.name, bytes: file.size, data });
  // The extension says what is wrong with one that is too large or unreadable.
  if (file.size > maxImageBytes) {
    post('');
    return;
  }
  const reader = new FileReader();
  reader.onloadend = () => post(typeof reader.result === 'string' ? reader.result.replace(/^[^,]*,/, '') : '');
  reader.readAsDataURL(file);
}
