# Overloads that write into a given tensor, and that neither the public function nor autograd calls.
version: 2
templates:
  overload:
    dtypes: float32
    differentiable: false
    from_tier: ci
    skip: [autocast]
    sizes: {S: [3d, scalar, 1d, hollow]}
  out: {like: overload, compare: elementwise, forms: [function, out], checks: [out], args: {input: {shape: any}}}
  loss_out:
    like: out
    compare: accumulating
    positional: 2
    args:
      target: {shape: any}
      reduction: [0, 1, 2]  # none, mean, sum
  # The destination is the one argument that goes by name.
  gradient:
    like: overload
    positional: 2
    args:
      grad_output: {shape: any}
      input: {shape: any}
      grad_input: {shape: any, values: ordinary, written: true}
  # These are laid over a gradient.
  curved:
    avoid:
      values: [infinite, masked, special]
      reason: Equal forms of this derivative multiply an infinity by zero, or add its opposite, in different places.
  piecewise:
    args:
      input:
        avoid: &no-piece
          values: [nan, special]
          reason: A NaN lies in no piece of the function, so a kernel may take the slope of any.
  flat_in_parts:
    like: piecewise
    args:
      grad_output:
        avoid:
          values: nonfinite
          reason: Where the function is flat, a kernel may write zero or multiply by it.
  loss_gradient:
    like: gradient
    positional: 3
    args:
      grad_output: {shape: "S if reduction == 0 else []"}
      input: {shape: any}
      target: {shape: any}
      grad_input: {shape: any}
      reduction: [0, 1, 2]
  piecewise_loss_gradient:
    like: loss_gradient
    args:
      input:
        avoid: &no-difference
          values: nonfinite
          reason: A NaN difference, as of two infinities, lies in no piece of the loss.
      target: {avoid: *no-difference}
  softmax_gradient:
    like: [gradient, curved]
    sizes: {S: [3d, 1d]}
    args:
      dim: {dim_of: S}
      input_dtype: dtype
  nll:
    like: overload
    sizes: {N: [6, 1], C: [5, 1], D: {choices: [scalar], max: 0}}
    positional: 5
    args:
      input: {shape: [N, C, D]}
      target: {shape: [N, D], index: C}
      weight: [null, {shape: [C], within: [0.25, 2]}]
      reduction: [1, 2]
      ignore_index: [-100, 0]
      output: {shape: scalar, values: ordinary, written: true}
      total_weight: {shape: scalar, values: ordinary, layout: [contiguous, offset], written: true}
  nll_gradient:
    like: overload
    sizes: {N: [6, 1], C: [5, 1], D: {choices: [scalar], max: 0}}
    positional: 7
    args:
      grad_output:
        shape: scalar
        avoid:
          values: nonfinite
          reason: The other classes' gradients may be set to zero, or be a product with a one-hot row.
      input: {shape: [N, C, D]}
      target: {shape: [N, D], index: C}
      weight: [null, {shape: [C], within: [0.25, 2]}]
      reduction: [1, 2]
      ignore_index: [-100, 0]
      total_weight: {shape: scalar, within: [1, 6]}
      grad_input: {shape: [N, C, D], values: ordinary, layout: [contiguous, offset], written: true}
  images: {sizes: {D: [[3, 4]]}}

ops:
  narrow_copy:
    variants:
      out:
        like: out
        compare: exact
        sizes: {S: [3d, 1d]}
        args: {dim: {dim_of: input}, start: [1, -2], length: 2}

  sigmoid:
    variants:
      grad_input: {like: [gradient, curved], call: torch.ops.aten.sigmoid_backward.grad_input}
  tanh:
    variants:
      grad_input: {like: [gradient, curved], call: torch.ops.aten.tanh_backward.grad_input}
  logit:
    variants:
      grad_input: {like: gradient, call: torch.ops.aten.logit_backward.grad_input, args: {input: {within: [0, 1]}}}
  softmax:
    variants:
      grad_input: {like: softmax_gradient, call: torch.ops.aten._softmax_backward_data.out}
  nn.functional.elu:
    variants:
      out: {like: out, call: torch._C._nn.elu, args: {alpha: 0.5, scale: 1.5, input_scale: 2.0}}
      grad_input:
        like: [overload, curved]
        call: torch.ops.aten.elu_backward.grad_input
        positional: 6
        args:
          grad_output: {shape: any}
          alpha: 0.5
          scale: 1.5
          input_scale: 2.0
          is_result: [false, true]
          input: {shape: any, avoid: *no-piece}
          grad_input: {shape: any, values: ordinary, written: true}
  nn.functional.gelu:
    variants:
      grad_input: {like: [gradient, curved], call: torch.ops.aten.gelu_backward.grad_input, cancellation: true}
  nn.functional.glu:
    variants:
      out: {like: out, call: torch._C._nn.glu, sizes: {S: [3d, 1d]}, args: {input: {shape: [S, 4]}}}
      grad_input:
        like: [gradient, curved]
        call: torch.ops.aten.glu_backward.grad_input
        sizes: {S: [3d, 1d]}
        args:
          grad_output: {shape: [S, 2]}
          input: {shape: "put(grad_output, dim, 2 * grad_output[dim])"}
          grad_input: {shape: input}
          dim: [-1, 0]
  nn.functional.hardshrink:
    variants:
      grad_input:
        like: [gradient, flat_in_parts]
        call: torch.ops.aten.hardshrink_backward.grad_input
        args: {lambd: 1.5}
  nn.functional.softshrink:
    variants:
      grad_input:
        like: [gradient, flat_in_parts]
        call: torch.ops.aten.softshrink_backward.grad_input
        args: {lambd: 1.5}
  nn.functional.hardsigmoid:
    variants:
      out: {like: out, call: torch._C._nn.hardsigmoid, cancellation: true}
      grad_input: {like: [gradient, flat_in_parts], call: torch.ops.aten.hardsigmoid_backward.grad_input}
  nn.functional.hardswish:
    variants:
      out: {like: out, call: torch._C._nn.hardswish, cancellation: true}
  nn.functional.hardtanh:
    variants:
      out: {like: out, call: torch._C._nn.hardtanh, args: {min_val: [default, -2.5], max_val: [default, 2]}}
      grad_input:
        like: [gradient, flat_in_parts]
        call: torch.ops.aten.hardtanh_backward.grad_input
        args: {min_val: [-1, -2.5], max_val: [2, 0.5]}
  nn.functional.leaky_relu:
    variants:
      out: {like: out, call: torch._C._nn.leaky_relu}
      grad_input:
        like: [gradient, piecewise]
        call: torch.ops.aten.leaky_relu_backward.grad_input
        args: {negative_slope: 0.25, self_is_result: [false, true]}
  nn.functional.mish:
    variants:
      out: {like: out, call: torch._C._nn.mish}
  nn.functional.silu:
    variants:
      out: {like: out, call: torch._C._nn.silu}
      grad_input: {like: [gradient, curved], call: torch.ops.aten.silu_backward.grad_input}
  nn.functional.softplus:
    variants:
      grad_input:
        like: [gradient, curved, piecewise]
        call: torch.ops.aten.softplus_backward.grad_input
        args: {beta: 2, threshold: 4}
  nn.functional.threshold:
    variants:
      out: {like: out, call: torch.threshold, args: {threshold: 1, value: 7}}
      grad_input:
        like: [gradient, flat_in_parts]
        call: torch.ops.aten.threshold_backward.grad_input
        args: {threshold: 1}

  nn.functional.mse_loss:
    variants:
      out: {like: loss_out, call: torch._C._nn.mse_loss}
      grad_input: {like: loss_gradient, call: torch.ops.aten.mse_loss_backward.grad_input}
  nn.functional.smooth_l1_loss:
    variants:
      out: {like: loss_out, call: torch._C._nn.smooth_l1_loss}
      grad_input:
        like: piecewise_loss_gradient
        call: torch.ops.aten.smooth_l1_loss_backward.grad_input
        args: {beta: 1.5}
  nn.functional.huber_loss:
    variants:
      out: {like: loss_out, call: torch._C._nn.huber_loss, args: {delta: [default, 2.5]}}
      grad_input: {like: piecewise_loss_gradient, call: torch.ops.aten.huber_loss_backward.out, args: {delta: 1.5}}
  nn.functional.binary_cross_entropy:
    variants:
      out:
        like: loss_out
        call: torch._C._nn.binary_cross_entropy
        args: &probabilities
          input: {within: [0, 1]}
          target: {within: [0, 1]}
          weight: [default, {shape: any, within: [0.25, 2]}]
      grad_input:
        like: loss_gradient
        call: torch.ops.aten.binary_cross_entropy_backward.grad_input
        args: *probabilities
  nn.functional.nll_loss:
    variants:
      out: {like: nll, call: torch.ops.aten.nll_loss_forward.output}
      images_out: {like: [nll, images], call: torch.ops.aten.nll_loss2d_forward.output}
      grad_input: {like: nll_gradient, call: torch.ops.aten.nll_loss_backward.grad_input}
      images_grad_input: {like: [nll_gradient, images], call: torch.ops.aten.nll_loss2d_backward.grad_input}
