/** IEEE 754 half precision, rounded to nearest with ties to even. Node 20 has no Float16Array. */
export function toHalves(values: Float32Array): Uint16Array {
  const words = new Uint32Array(values.buffer, values.byteOffset, values.length);
  const halves = new Uint16Array(words.length);
  for (let index = 0; index < words.length; index++) {
    const word = words[index] ?? 0;
    halves[index] = ((word >>> 16) & 0x8000) | narrow(word & 0x7fffffff);
  }
  return halves;
}

export function fromHalves(halves: Uint16Array): Float32Array {
  const values = new Float32Array(halves.length);
  for (let index = 0; index < halves.length; index++) {
    const half = halves[index] ?? 0;
    values[index] = (half & 0x8000 ? -1 : 1) * widen(half & 0x7fff);
  }
  return values;
}

export function isFiniteHalf(half: number): boolean {
  return (half & infinity) !== infinity;
}

const infinity = 0x7c00;
const notANumber = 0x7e00;

/** From the bits of a float32 without its sign. */
function narrow(magnitude: number): number {
  const exponent = (magnitude >>> 23) - 127;
  if (exponent > 15) return magnitude > 0x7f800000 ? notANumber : infinity;
  if (exponent < -25) return 0;
  const fraction = magnitude & 0x7fffff;
  // A carry out of the fraction raises the exponent, which is the right result, up to infinity.
  if (exponent >= -14) return shiftToNearest(((exponent + 15) << 23) | fraction, 13);
  return shiftToNearest(0x800000 | fraction, -1 - exponent);
}

function shiftToNearest(bits: number, shift: number): number {
  const isOdd = (bits >>> shift) & 1;
  return (bits + (1 << (shift - 1)) - 1 + isOdd) >>> shift;
}

function widen(magnitude: number): number {
  if (magnitude >= infinity) return magnitude === infinity ? Infinity : NaN;
  const exponent = magnitude >>> 10;
  const steps = exponent === 0 ? magnitude : (0x400 | (magnitude & 0x3ff)) * (1 << (exponent - 1));
  return steps * 2 ** -24;
}
