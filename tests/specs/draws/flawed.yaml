version: 2
templates:
  rand:
    reference: flawed.honest_rand
    compare: random
    differentiable: false
    generator: true
    support: {least: 0, below: 1}
    args: {input: {shape: any}}
  dropout:
    reference: flawed.dropout
    compare: random
    args: {input: {shape: any}}
ops:
  rounded: {like: rand, call: flawed.rand_rounded_from_float32}
  rare_one: {like: rand, call: flawed.rand_with_a_rare_one}
  ignoring: {like: rand, call: flawed.rand_ignoring_its_generator}
  copying: {like: rand, call: flawed.rand_from_a_copy_of_its_generator}
  advancing: {like: rand, call: flawed.rand_advancing_both_generators}
  second_mask: {like: dropout, call: flawed.dropout_with_a_second_mask}
  no_mask: {like: dropout, call: flawed.dropout_without_a_mask_in_backward}
  honest_rand: {like: rand, call: flawed.honest_rand}
  honest_dropout: {like: dropout, call: flawed.honest_dropout, reference: null}
