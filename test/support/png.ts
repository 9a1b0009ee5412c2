import { crc32, deflateSync } from 'node:zlib';

type Colour = [red: number, green: number, blue: number];

export function png(width: number, height: number, colourAt: (x: number, y: number) => Colour, exif?: Buffer): Buffer {
  const rows = Array.from({ length: height }, (_, y) =>
    Buffer.from([0, ...Array.from({ length: width }, (_, x) => colourAt(x, y)).flat()]),
  );
  return pngOf(width, height, Buffer.concat(rows), exif);
}

/** A PNG file that claims this size, whatever rows it holds. */
export function pngOf(width: number, height: number, rows: Buffer, exif?: Buffer): Buffer {
  const eightBitColour = Buffer.of(8, 2, 0, 0, 0);
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    chunk('IHDR', Buffer.concat([bigEndian(width), bigEndian(height), eightBitColour])),
    ...(exif ? [chunk('eXIf', exif)] : []),
    chunk('IDAT', deflateSync(rows)),
    chunk('IEND', Buffer.of()),
  ]);
}

/** A pattern of 96 by 80 pixels that differs with the seed. */
export const somePng = (seed = 1) => png(96, 80, (x, y) => [(x * seed * 5) % 256, (y * 3) % 256, (x * y * seed) % 256]);

function chunk(type: string, data: Buffer): Buffer {
  const body = Buffer.concat([Buffer.from(type), data]);
  return Buffer.concat([bigEndian(data.length), body, bigEndian(crc32(body))]);
}

const bigEndian = (value: number) => Buffer.of(value >>> 24, value >>> 16, value >>> 8, value);
