// An operand of the matrix units is blocks of UNIT lines, and a block is a row of slices. A slice has
// 2·UNIT f16 numbers for each line, in chunks of eight: the first chunk of every line, then the second.
{% set float = ring == "f32" %}
const UNIT = {{ unit }}u;
const LIMBS = {{ limbs }}u;
const CHUNKS = UNIT * UNIT / 4u;
// The depths that LIMBS slices stand for.
const RUN = {{ 1 if float else 2 }}u * UNIT;
