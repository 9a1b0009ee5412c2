/** A grey baseline JPEG of flat blocks of 8 by 8 pixels, which any decoder gives back exactly. */
export function jpeg(blocks: number[][], exif?: Buffer): Buffer {
  const [width, height] = [8 * blocks[0].length, 8 * blocks.length];
  const codeCounts = (length: number, count: number) =>
    Array.from({ length: 16 }, (_, index) => (index + 1 === length ? count : 0));
  return Buffer.concat([
    Buffer.of(0xff, 0xd8),
    segment(0xe1, [...Buffer.from('Another use of this kind of segment')]),
    exif ? segment(0xe1, [...Buffer.from('Exif\0\0'), ...exif]) : Buffer.of(),
    // With a quantiser of 8, a block's first coefficient is its shade less 128.
    segment(0xdb, [0, ...Array(64).fill(8)]),
    segment(0xc0, [8, height >> 8, height, width >> 8, width, 1, 1, 0x11, 0]),
    // The size of a difference is coded as itself in four bits, and the end of a block as one zero.
    segment(0xc4, [0x00, ...codeCounts(4, 9), 0, 1, 2, 3, 4, 5, 6, 7, 8]),
    segment(0xc4, [0x10, ...codeCounts(1, 1), 0]),
    segment(0xda, [1, 1, 0, 0, 63, 0]),
    scanOf(blocks.flat()),
    Buffer.of(0xff, 0xd9),
  ]);
}

/** EXIF data in either byte order, whose second entry is the orientation. */
export function exifOf(orientation: number, order: 'II' | 'MM'): Buffer {
  const number = (value: number, bytes: number) => {
    const buffer = Buffer.alloc(bytes);
    buffer[order === 'II' ? 'writeUIntLE' : 'writeUIntBE'](value, 0, bytes);
    return buffer;
  };
  const entry = (tag: number, value: number) => [
    number(tag, 2),
    number(3, 2),
    number(1, 4),
    number(value, 2),
    number(0, 2),
  ];
  const directory = [number(2, 2), ...entry(0x0100, 3), ...entry(0x0112, orientation), number(0, 4)];
  return Buffer.concat([Buffer.from(order), number(42, 2), number(8, 4), ...directory]);
}

const segment = (marker: number, body: number[]) =>
  Buffer.of(0xff, marker, (body.length + 2) >> 8, body.length + 2, ...body);

function scanOf(shades: number[]): Buffer {
  const binary = (value: number, digits: number) => (digits > 0 ? value.toString(2).padStart(digits, '0') : '');
  const codes = shades.map((shade, index) => {
    const difference = shade - (shades[index - 1] ?? 128);
    const size = 32 - Math.clz32(Math.abs(difference));
    return `${binary(size, 4)}${binary(difference < 0 ? difference + 2 ** size - 1 : difference, size)}0`;
  });
  const octets = codes.join('').match(/.{1,8}/g)!;
  const bytes = octets.map((bits) => parseInt(bits.padEnd(8, '1'), 2));
  return Buffer.from(bytes.flatMap((byte) => (byte === 0xff ? [byte, 0] : byte)));
}
