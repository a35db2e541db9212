"""ATen operators that mix devices in torch 2.13.0. Written by tools/operator_table: do not edit."""

TABLE = """
__ilshift__ other=cpu_scalar
__irshift__ other=cpu_scalar
__lshift__ other=cpu_scalar self=cpu_scalar
__rshift__ other=cpu_scalar self=cpu_scalar
_index_put_impl_ indices=any values=number
_pack_padded_sequence lengths=host
_unsafe_index indices=index
_unsafe_masked_index indices=index
_unsafe_masked_index_put_accumulate indices=any
add other=cpu_scalar self=cpu_scalar
add_ other=cpu_scalar
addcmul tensor2=cpu_scalar
addcmul_ tensor2=cpu_scalar
allclose other=cpu_scalar self=cpu_scalar
as_strided_scatter src=any
atan2 other=cpu_scalar self=cpu_scalar
atan2_ other=cpu_scalar
bernoulli_ p=any
binary_cross_entropy weight=cpu_scalar
binary_cross_entropy_with_logits pos_weight=cpu_scalar self=cpu_scalar weight=cpu_scalar
bitwise_and other=cpu_scalar self=cpu_scalar
bitwise_and_ other=cpu_scalar
bitwise_left_shift other=cpu_scalar self=cpu_scalar
bitwise_left_shift_ other=cpu_scalar
bitwise_or other=cpu_scalar self=cpu_scalar
bitwise_or_ other=cpu_scalar
bitwise_right_shift other=cpu_scalar self=cpu_scalar
bitwise_right_shift_ other=cpu_scalar
bitwise_xor other=cpu_scalar self=cpu_scalar
bitwise_xor_ other=cpu_scalar
copy src=any
copy_ src=any
copysign other=cpu_scalar self=cpu_scalar
copysign_ other=cpu_scalar
diagonal_scatter src=any
dist other=cpu_scalar self=cpu_scalar
div other=cpu_scalar self=cpu_scalar
div_ other=cpu_scalar
eq other=cpu_scalar self=cpu_scalar
eq_ other=cpu_scalar
fill value=number
fill_ value=number
floor_divide other=cpu_scalar self=cpu_scalar
floor_divide_ other=cpu_scalar
fmax other=cpu_scalar self=cpu_scalar
fmin other=cpu_scalar self=cpu_scalar
fmod other=cpu_scalar self=cpu_scalar
fmod_ other=cpu_scalar
ge other=cpu_scalar self=cpu_scalar
ge_ other=cpu_scalar
gt other=cpu_scalar self=cpu_scalar
gt_ other=cpu_scalar
heaviside self=cpu_scalar values=cpu_scalar
heaviside_ values=cpu_scalar
hypot other=cpu_scalar self=cpu_scalar
hypot_ other=cpu_scalar
index indices=index
index_fill value=number
index_fill_ value=number
index_put indices=any values=number
index_put_ indices=any values=number
is_same_size other=any
is_set_to tensor=any
ldexp other=cpu_scalar self=cpu_scalar
ldexp_ other=cpu_scalar
le other=cpu_scalar self=cpu_scalar
le_ other=cpu_scalar
lerp weight=cpu_scalar
lerp_ weight=cpu_scalar
linspace end=number start=number
logical_and other=cpu_scalar self=cpu_scalar
logical_and_ other=cpu_scalar
logical_or other=cpu_scalar self=cpu_scalar
logical_or_ other=cpu_scalar
logical_xor other=cpu_scalar self=cpu_scalar
logical_xor_ other=cpu_scalar
logspace end=number start=number
lt other=cpu_scalar self=cpu_scalar
lt_ other=cpu_scalar
masked_fill value=scalar
masked_fill_ value=scalar
maximum other=cpu_scalar self=cpu_scalar
minimum other=cpu_scalar self=cpu_scalar
mul other=cpu_scalar self=cpu_scalar
mul_ other=cpu_scalar
ne other=cpu_scalar self=cpu_scalar
ne_ other=cpu_scalar
pow exponent=cpu_scalar self=cpu_scalar
pow_ exponent=cpu_scalar
randint_like high=cpu_scalar
remainder other=cpu_scalar self=cpu_scalar
remainder_ other=cpu_scalar
resize_as_ the_template=any
rsub other=cpu_scalar self=cpu_scalar
select_scatter src=any
slice_scatter src=any
smooth_l1_loss self=cpu_scalar target=cpu_scalar
soft_margin_loss target=cpu_scalar
special_chebyshev_polynomial_t n=cpu_scalar x=cpu_scalar
special_chebyshev_polynomial_u n=cpu_scalar x=cpu_scalar
special_chebyshev_polynomial_v n=cpu_scalar x=cpu_scalar
special_chebyshev_polynomial_w n=cpu_scalar x=cpu_scalar
special_hermite_polynomial_h n=cpu_scalar x=cpu_scalar
special_hermite_polynomial_he n=cpu_scalar x=cpu_scalar
special_laguerre_polynomial_l n=cpu_scalar x=cpu_scalar
special_legendre_polynomial_p n=cpu_scalar x=cpu_scalar
special_shifted_chebyshev_polynomial_t n=cpu_scalar x=cpu_scalar
special_shifted_chebyshev_polynomial_u n=cpu_scalar x=cpu_scalar
special_shifted_chebyshev_polynomial_v n=cpu_scalar x=cpu_scalar
special_shifted_chebyshev_polynomial_w n=cpu_scalar x=cpu_scalar
special_xlog1py other=cpu_scalar self=cpu_scalar
special_zeta other=cpu_scalar self=cpu_scalar
sub other=cpu_scalar self=cpu_scalar
sub_ other=cpu_scalar
where condition=scalar other=scalar self=scalar
xlogy other=cpu_scalar self=cpu_scalar
xlogy_ other=cpu_scalar
"""
