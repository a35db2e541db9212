"""Public functions and methods in torch 2.13.0. Written by tools/operator_table: do not edit."""

TABLE = """
torch.Tensor.__add__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__and__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__array__ none self@0=host
torch.Tensor.__eq__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__floordiv__ operands self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__ge__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__getitem__ operands self@0=same index@1=index?
torch.Tensor.__gt__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__iadd__ operands +elementwise self@0=same! other@1=cpu_scalar?
torch.Tensor.__iand__ operands +elementwise self@0=same! other@1=cpu_scalar?
torch.Tensor.__ifloordiv__ operands self@0=same! other@1=cpu_scalar?
torch.Tensor.__ilshift__ operands +elementwise self@0=same! other@1=cpu_scalar?
torch.Tensor.__imod__ operands +elementwise self@0=same! other@1=cpu_scalar?
torch.Tensor.__imul__ operands +elementwise self@0=same! other@1=cpu_scalar?
torch.Tensor.__ior__ operands +elementwise self@0=same! other@1=cpu_scalar?
torch.Tensor.__ipow__ operands +elementwise self@0=same! other@1=cpu_scalar?
torch.Tensor.__irshift__ operands +elementwise self@0=same! other@1=cpu_scalar?
torch.Tensor.__isub__ operands +elementwise self@0=same! other@1=cpu_scalar?
torch.Tensor.__itruediv__ operands +elementwise self@0=same! other@1=cpu_scalar?
torch.Tensor.__ixor__ operands +elementwise self@0=same! other@1=cpu_scalar?
torch.Tensor.__le__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__lshift__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__lt__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__matmul__ operands self@0=same other@1=same
torch.Tensor.__mod__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__mul__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__ne__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__or__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__pow__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__radd__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__rand__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__rfloordiv__ operands self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__rlshift__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__rmatmul__ operands self@0=same other@1=same
torch.Tensor.__rmod__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__rmul__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__ror__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__rpow__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__rrshift__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__rshift__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__rsub__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__rtruediv__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__rxor__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__setitem__ none self@0=same! index@1=any? value@2=any?
torch.Tensor.__sub__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__truediv__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.__xor__ operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.abs operands +elementwise self@0=same
torch.Tensor.abs_ operands self@0=same!
torch.Tensor.absolute operands self@0=same
torch.Tensor.absolute_ operands self@0=same!
torch.Tensor.acos operands +elementwise self@0=same
torch.Tensor.acos_ operands +elementwise self@0=same!
torch.Tensor.acosh operands +elementwise self@0=same
torch.Tensor.acosh_ operands +elementwise self@0=same!
torch.Tensor.add operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.add_ operands +elementwise self@0=same! other@1=cpu_scalar?
torch.Tensor.addbmm operands self@0=same batch1@1=same batch2@2=same
torch.Tensor.addbmm_ operands self@0=same! batch1@1=same batch2@2=same
torch.Tensor.addcdiv operands +elementwise self@0=same tensor1@1=same tensor2@2=same
torch.Tensor.addcdiv_ operands +elementwise self@0=same! tensor1@1=same tensor2@2=same
torch.Tensor.addcmul operands +elementwise self@0=same tensor1@1=same tensor2@2=cpu_scalar
torch.Tensor.addcmul_ operands +elementwise self@0=same! tensor1@1=same tensor2@2=cpu_scalar
torch.Tensor.addmm operands self@0=same mat1@1=same mat2@2=same
torch.Tensor.addmm_ operands self@0=same! mat1@1=same mat2@2=same
torch.Tensor.addmv operands self@0=same mat@1=same vec@2=same
torch.Tensor.addmv_ operands self@0=same! mat@1=same vec@2=same
torch.Tensor.addr operands self@0=same vec1@1=same vec2@2=same
torch.Tensor.addr_ operands self@0=same! vec1@1=same vec2@2=same
torch.Tensor.adjoint operands self@0=same
torch.Tensor.all operands self@0=same
torch.Tensor.allclose none self@0=cpu_scalar other@1=cpu_scalar
torch.Tensor.amax operands self@0=same
torch.Tensor.amin operands self@0=same
torch.Tensor.aminmax operands self@0=same
torch.Tensor.angle operands +elementwise self@0=same
torch.Tensor.any operands self@0=same
torch.Tensor.apply_ host self@0=host!
torch.Tensor.arccos operands self@0=same
torch.Tensor.arccos_ operands self@0=same!
torch.Tensor.arccosh operands self@0=same
torch.Tensor.arccosh_ operands self@0=same!
torch.Tensor.arcsin operands self@0=same
torch.Tensor.arcsin_ operands self@0=same!
torch.Tensor.arcsinh operands self@0=same
torch.Tensor.arcsinh_ operands self@0=same!
torch.Tensor.arctan operands self@0=same
torch.Tensor.arctan2 operands self@0=cpu_scalar other@1=cpu_scalar
torch.Tensor.arctan2_ operands self@0=same! other@1=cpu_scalar
torch.Tensor.arctan_ operands self@0=same!
torch.Tensor.arctanh operands self@0=same
torch.Tensor.arctanh_ operands self@0=same!
torch.Tensor.argmax operands self@0=same
torch.Tensor.argmin operands self@0=same
torch.Tensor.argsort operands self@0=same
torch.Tensor.argwhere operands self@0=same
torch.Tensor.as_strided operands self@0=same
torch.Tensor.as_strided_ operands self@0=same!
torch.Tensor.as_strided_scatter operands self@0=same src@1=any
torch.Tensor.asin operands +elementwise self@0=same
torch.Tensor.asin_ operands +elementwise self@0=same!
torch.Tensor.asinh operands +elementwise self@0=same
torch.Tensor.asinh_ operands +elementwise self@0=same!
torch.Tensor.atan operands +elementwise self@0=same
torch.Tensor.atan2 operands +elementwise self@0=cpu_scalar other@1=cpu_scalar
torch.Tensor.atan2_ operands +elementwise self@0=same! other@1=cpu_scalar
torch.Tensor.atan_ operands +elementwise self@0=same!
torch.Tensor.atanh operands +elementwise self@0=same
torch.Tensor.atanh_ operands +elementwise self@0=same!
torch.Tensor.baddbmm operands self@0=same batch1@1=same batch2@2=same
torch.Tensor.baddbmm_ operands self@0=same! batch1@1=same batch2@2=same
torch.Tensor.bernoulli operands +generator +random self@0=same
torch.Tensor.bernoulli_ operands +generator +random self@0=same! p@1=any?
torch.Tensor.bfloat16 operands +elementwise self@0=same
torch.Tensor.bincount operands self@0=same weights@1=same
torch.Tensor.bitwise_and operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.bitwise_and_ operands +elementwise self@0=same! other@1=cpu_scalar?
torch.Tensor.bitwise_left_shift operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.bitwise_left_shift_ operands +elementwise self@0=same! other@1=cpu_scalar?
torch.Tensor.bitwise_not operands +elementwise self@0=same
torch.Tensor.bitwise_not_ operands +elementwise self@0=same!
torch.Tensor.bitwise_or operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.bitwise_or_ operands +elementwise self@0=same! other@1=cpu_scalar?
torch.Tensor.bitwise_right_shift operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.bitwise_right_shift_ operands +elementwise self@0=same! other@1=cpu_scalar?
torch.Tensor.bitwise_xor operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.bitwise_xor_ operands +elementwise self@0=same! other@1=cpu_scalar?
torch.Tensor.bmm operands self@0=same mat2@1=same
torch.Tensor.bool operands +elementwise self@0=same
torch.Tensor.broadcast_to operands self@0=same
torch.Tensor.byte operands +elementwise self@0=same
torch.Tensor.cauchy_ operands +generator +random self@0=same!
torch.Tensor.ccol_indices operands self@0=same
torch.Tensor.cdouble operands +elementwise self@0=same
torch.Tensor.ceil operands +elementwise self@0=same
torch.Tensor.ceil_ operands +elementwise self@0=same!
torch.Tensor.cfloat operands +elementwise self@0=same
torch.Tensor.chalf operands self@0=same
torch.Tensor.char operands +elementwise self@0=same
torch.Tensor.cholesky operands self@0=same
torch.Tensor.cholesky_inverse operands self@0=same
torch.Tensor.cholesky_solve operands +devices self@0=same input2@1=same
torch.Tensor.chunk operands self@0=same
torch.Tensor.clamp operands +elementwise self@0=same min@1=same? max@2=same?
torch.Tensor.clamp_ operands +elementwise self@0=same! min@1=same? max@2=same?
torch.Tensor.clamp_max operands +elementwise self@0=same max@1=same?
torch.Tensor.clamp_max_ operands +elementwise self@0=same! max@1=same?
torch.Tensor.clamp_min operands +elementwise self@0=same min@1=same?
torch.Tensor.clamp_min_ operands +elementwise self@0=same! min@1=same?
torch.Tensor.clip operands +elementwise self@0=same min@1=same? max@2=same?
torch.Tensor.clip_ operands +elementwise self@0=same! min@1=same? max@2=same?
torch.Tensor.clone operands +elementwise self@0=same
torch.Tensor.coalesce operands self@0=same
torch.Tensor.col_indices operands self@0=same
torch.Tensor.conj operands self@0=same
torch.Tensor.conj_physical operands +elementwise self@0=same
torch.Tensor.conj_physical_ operands +elementwise self@0=same!
torch.Tensor.contiguous operands self@0=same
torch.Tensor.copy_ operands self@0=same! src@1=any?
torch.Tensor.copysign operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.copysign_ operands self@0=same! other@1=cpu_scalar?
torch.Tensor.corrcoef operands self@0=same
torch.Tensor.cos operands +elementwise self@0=same
torch.Tensor.cos_ operands +elementwise self@0=same!
torch.Tensor.cosh operands +elementwise self@0=same
torch.Tensor.cosh_ operands +elementwise self@0=same!
torch.Tensor.count_nonzero operands self@0=same
torch.Tensor.cov operands self@0=same fweights=cpu_scalar aweights=cpu_scalar
torch.Tensor.cpu host self@0=any
torch.Tensor.cross operands self@0=same other@1=same
torch.Tensor.crow_indices operands self@0=same
torch.Tensor.cummax operands self@0=same
torch.Tensor.cummin operands self@0=same
torch.Tensor.cumprod operands self@0=same
torch.Tensor.cumprod_ operands self@0=same!
torch.Tensor.cumsum operands self@0=same
torch.Tensor.cumsum_ operands self@0=same!
torch.Tensor.data_ptr none self@0=same
torch.Tensor.deg2rad operands +elementwise self@0=same
torch.Tensor.deg2rad_ operands +elementwise self@0=same!
torch.Tensor.dense_dim none self@0=same
torch.Tensor.dequantize operands self@0=same
torch.Tensor.det operands self@0=same
torch.Tensor.detach operands self@0=same
torch.Tensor.detach_ operands self@0=same!
torch.Tensor.diag operands self@0=same
torch.Tensor.diag_embed operands self@0=same
torch.Tensor.diagflat operands self@0=same
torch.Tensor.diagonal operands self@0=same
torch.Tensor.diagonal_scatter operands self@0=same src@1=any
torch.Tensor.diff operands self@0=same prepend@3=same append@4=same
torch.Tensor.digamma operands +elementwise self@0=same
torch.Tensor.digamma_ operands +elementwise self@0=same!
torch.Tensor.dim none self@0=same
torch.Tensor.dist operands self@0=cpu_scalar other@1=cpu_scalar
torch.Tensor.div operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.div_ operands +elementwise self@0=same! other@1=cpu_scalar?
torch.Tensor.divide operands self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.divide_ operands self@0=same! other@1=cpu_scalar?
torch.Tensor.dot operands self@0=same tensor@1=same
torch.Tensor.double operands +elementwise self@0=same
torch.Tensor.dsplit operands self@0=same
torch.Tensor.element_size none self@0=same
torch.Tensor.eq operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.eq_ operands self@0=same! other@1=cpu_scalar?
torch.Tensor.equal none +elementwise self@0=same other@1=same
torch.Tensor.erf operands +elementwise self@0=same
torch.Tensor.erf_ operands +elementwise self@0=same!
torch.Tensor.erfc operands +elementwise self@0=same
torch.Tensor.erfc_ operands +elementwise self@0=same!
torch.Tensor.erfinv operands +elementwise self@0=same
torch.Tensor.erfinv_ operands +elementwise self@0=same!
torch.Tensor.exp operands +elementwise self@0=same
torch.Tensor.exp2 operands +elementwise self@0=same
torch.Tensor.exp2_ operands +elementwise self@0=same!
torch.Tensor.exp_ operands +elementwise self@0=same!
torch.Tensor.expand operands self@0=same
torch.Tensor.expand_as operands self@0=same other@1=any
torch.Tensor.expm1 operands +elementwise self@0=same
torch.Tensor.expm1_ operands +elementwise self@0=same!
torch.Tensor.exponential_ operands +generator +random self@0=same!
torch.Tensor.fill_ operands self@0=same! value@1=number?
torch.Tensor.fill_diagonal_ operands self@0=same!
torch.Tensor.fix operands self@0=same
torch.Tensor.fix_ operands self@0=same!
torch.Tensor.flatten operands self@0=same
torch.Tensor.flip operands self@0=same
torch.Tensor.fliplr operands self@0=same
torch.Tensor.flipud operands self@0=same
torch.Tensor.float operands +elementwise self@0=same
torch.Tensor.float_power operands +elementwise self@0=cpu_scalar exponent@1=cpu_scalar?
torch.Tensor.float_power_ operands +elementwise self@0=same! exponent@1=cpu_scalar?
torch.Tensor.floor operands +elementwise self@0=same
torch.Tensor.floor_ operands +elementwise self@0=same!
torch.Tensor.floor_divide operands self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.floor_divide_ operands self@0=same! other@1=cpu_scalar?
torch.Tensor.fmax operands +elementwise self@0=cpu_scalar other@1=cpu_scalar
torch.Tensor.fmin operands +elementwise self@0=cpu_scalar other@1=cpu_scalar
torch.Tensor.fmod operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.fmod_ operands +elementwise self@0=same! other@1=cpu_scalar?
torch.Tensor.frac operands +elementwise self@0=same
torch.Tensor.frac_ operands +elementwise self@0=same!
torch.Tensor.frexp operands +elementwise self@0=same
torch.Tensor.gather operands self@0=same index@2=same
torch.Tensor.gcd operands +elementwise self@0=same other@1=same
torch.Tensor.gcd_ operands self@0=same! other@1=same
torch.Tensor.ge operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.ge_ operands self@0=same! other@1=cpu_scalar?
torch.Tensor.geometric_ operands +generator +random self@0=same!
torch.Tensor.geqrf operands +mps self@0=same
torch.Tensor.ger operands self@0=same vec2@1=same
torch.Tensor.get_device none self@0=same
torch.Tensor.greater operands self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.greater_ operands self@0=same! other@1=cpu_scalar?
torch.Tensor.greater_equal operands self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.greater_equal_ operands self@0=same! other@1=cpu_scalar?
torch.Tensor.gt operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.gt_ operands self@0=same! other@1=cpu_scalar?
torch.Tensor.half operands +elementwise self@0=same
torch.Tensor.hardshrink operands +elementwise self@0=same
torch.Tensor.hash_tensor operands +mps self@0=same
torch.Tensor.heaviside operands +elementwise +mps self@0=cpu_scalar values@1=cpu_scalar
torch.Tensor.heaviside_ operands +mps self@0=same! values@1=cpu_scalar
torch.Tensor.histc operands self@0=same
torch.Tensor.histogram host self@0=host bins@1=host? weight=host
torch.Tensor.hsplit operands self@0=same
torch.Tensor.hypot operands +elementwise self@0=cpu_scalar other@1=cpu_scalar
torch.Tensor.hypot_ operands +elementwise self@0=same! other@1=cpu_scalar
torch.Tensor.i0 operands +elementwise self@0=same
torch.Tensor.i0_ operands +elementwise self@0=same!
torch.Tensor.igamma operands +elementwise self@0=same other@1=same
torch.Tensor.igamma_ operands +elementwise self@0=same! other@1=same
torch.Tensor.igammac operands +elementwise self@0=same other@1=same
torch.Tensor.igammac_ operands +elementwise self@0=same! other@1=same
torch.Tensor.index operands self@0=same
torch.Tensor.index_add operands self@0=same index@2=same source@3=same
torch.Tensor.index_add_ operands self@0=same! index@2=same source@3=same
torch.Tensor.index_copy operands self@0=same index@2=same source@3=same
torch.Tensor.index_copy_ operands self@0=same! index@2=same source@3=same
torch.Tensor.index_fill operands self@0=same index@2=same value@3=number?
torch.Tensor.index_fill_ operands self@0=same! index@2=same value@3=number?
torch.Tensor.index_put operands self@0=same indices@1=any[ values@2=number
torch.Tensor.index_put_ operands self@0=same! indices@1=any[ values@2=number
torch.Tensor.index_reduce operands self@0=same index@2=same source@3=same
torch.Tensor.index_reduce_ operands self@0=same! index@2=same source@3=same
torch.Tensor.index_select operands self@0=same index@2=same
torch.Tensor.indices operands self@0=same
torch.Tensor.inner operands +devices self@0=same other@1=same
torch.Tensor.int operands +elementwise self@0=same
torch.Tensor.int_repr operands self@0=same
torch.Tensor.inverse operands self@0=same
torch.Tensor.is_coalesced none self@0=same
torch.Tensor.is_complex none self@0=same
torch.Tensor.is_conj none self@0=same
torch.Tensor.is_contiguous none self@0=same
torch.Tensor.is_distributed none self@0=same
torch.Tensor.is_floating_point none self@0=same
torch.Tensor.is_inference none self@0=same
torch.Tensor.is_neg none self@0=same
torch.Tensor.is_nonzero none self@0=same
torch.Tensor.is_pinned none self@0=same
torch.Tensor.is_same_size none self@0=any other@1=any
torch.Tensor.is_set_to none self@0=any tensor@1=any
torch.Tensor.is_signed none self@0=same
torch.Tensor.isclose operands self@0=cpu_scalar other@1=cpu_scalar
torch.Tensor.isfinite operands +elementwise self@0=same
torch.Tensor.isinf operands +elementwise self@0=same
torch.Tensor.isnan operands +elementwise self@0=same
torch.Tensor.isneginf operands +elementwise self@0=same
torch.Tensor.isposinf operands +elementwise self@0=same
torch.Tensor.isreal operands self@0=same
torch.Tensor.istft operands +devices self@0=same window@4=same
torch.Tensor.item none self@0=same
torch.Tensor.kron operands self@0=cpu_scalar other@1=cpu_scalar
torch.Tensor.kthvalue operands self@0=same
torch.Tensor.lcm operands +elementwise self@0=same other@1=same
torch.Tensor.lcm_ operands self@0=same! other@1=same
torch.Tensor.ldexp operands +elementwise self@0=cpu_scalar other@1=cpu_scalar
torch.Tensor.ldexp_ operands +elementwise self@0=same! other@1=cpu_scalar
torch.Tensor.le operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.le_ operands self@0=same! other@1=cpu_scalar?
torch.Tensor.lerp operands +elementwise self@0=same end@1=same weight@2=cpu_scalar?
torch.Tensor.lerp_ operands +elementwise self@0=same! end@1=same weight@2=cpu_scalar?
torch.Tensor.less operands self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.less_ operands self@0=same! other@1=cpu_scalar?
torch.Tensor.less_equal operands self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.less_equal_ operands self@0=same! other@1=cpu_scalar?
torch.Tensor.lgamma operands +elementwise self@0=same
torch.Tensor.lgamma_ operands +elementwise self@0=same!
torch.Tensor.log operands +elementwise self@0=same
torch.Tensor.log10 operands +elementwise self@0=same
torch.Tensor.log10_ operands +elementwise self@0=same!
torch.Tensor.log1p operands +elementwise self@0=same
torch.Tensor.log1p_ operands +elementwise self@0=same!
torch.Tensor.log2 operands +elementwise self@0=same
torch.Tensor.log2_ operands +elementwise self@0=same!
torch.Tensor.log_ operands +elementwise self@0=same!
torch.Tensor.log_normal_ operands +generator +random self@0=same!
torch.Tensor.log_softmax operands self@0=same
torch.Tensor.logaddexp operands +elementwise self@0=same other@1=same
torch.Tensor.logaddexp2 operands +elementwise self@0=same other@1=same
torch.Tensor.logcumsumexp operands self@0=same
torch.Tensor.logdet operands self@0=same
torch.Tensor.logical_and operands +elementwise self@0=cpu_scalar other@1=cpu_scalar
torch.Tensor.logical_and_ operands +elementwise self@0=same! other@1=cpu_scalar
torch.Tensor.logical_not operands +elementwise self@0=same
torch.Tensor.logical_not_ operands +elementwise self@0=same!
torch.Tensor.logical_or operands +elementwise self@0=cpu_scalar other@1=cpu_scalar
torch.Tensor.logical_or_ operands +elementwise self@0=same! other@1=cpu_scalar
torch.Tensor.logical_xor operands +elementwise self@0=cpu_scalar other@1=cpu_scalar
torch.Tensor.logical_xor_ operands +elementwise self@0=same! other@1=cpu_scalar
torch.Tensor.logit operands +elementwise self@0=same
torch.Tensor.logit_ operands +elementwise +mps self@0=same!
torch.Tensor.logsumexp operands self@0=same
torch.Tensor.long operands +elementwise self@0=same
torch.Tensor.lt operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.lt_ operands self@0=same! other@1=cpu_scalar?
torch.Tensor.lu operands self@0=same
torch.Tensor.lu_solve operands +mps self@0=same LU_data@1=same LU_pivots@2=same
torch.Tensor.map_ host self@0=host! tensor@1=host
torch.Tensor.masked_fill operands self@0=same mask@1=same value@2=scalar?
torch.Tensor.masked_fill_ operands self@0=same! mask@1=same value@2=scalar?
torch.Tensor.masked_scatter operands self@0=same mask@1=same source@2=same
torch.Tensor.masked_scatter_ operands self@0=same! mask@1=same source@2=same
torch.Tensor.masked_select operands self@0=same mask@1=same
torch.Tensor.matmul operands self@0=same other@1=same
torch.Tensor.matrix_exp operands self@0=same
torch.Tensor.matrix_power operands self@0=same
torch.Tensor.max operands self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.maximum operands +elementwise self@0=cpu_scalar other@1=cpu_scalar
torch.Tensor.mean operands self@0=same
torch.Tensor.median operands self@0=same
torch.Tensor.min operands self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.minimum operands +elementwise self@0=cpu_scalar other@1=cpu_scalar
torch.Tensor.mm operands self@0=same mat2@1=same
torch.Tensor.mode operands self@0=same
torch.Tensor.moveaxis operands self@0=same
torch.Tensor.movedim operands self@0=same
torch.Tensor.msort operands self@0=same
torch.Tensor.mul operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.mul_ operands +elementwise self@0=same! other@1=cpu_scalar?
torch.Tensor.multinomial operands +generator +random self@0=same
torch.Tensor.multiply operands self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.multiply_ operands self@0=same! other@1=cpu_scalar?
torch.Tensor.mv operands self@0=same vec@1=same
torch.Tensor.mvlgamma operands +elementwise self@0=same
torch.Tensor.mvlgamma_ operands +elementwise self@0=same!
torch.Tensor.nan_to_num operands +elementwise self@0=same
torch.Tensor.nan_to_num_ operands +elementwise self@0=same!
torch.Tensor.nanmean operands self@0=same
torch.Tensor.nanmedian operands self@0=same
torch.Tensor.nanquantile operands +devices self@0=same q@1=same?
torch.Tensor.nansum operands self@0=same
torch.Tensor.narrow operands self@0=same start@2=number?
torch.Tensor.narrow_copy operands self@0=same
torch.Tensor.ndimension none self@0=same
torch.Tensor.ne operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.ne_ operands self@0=same! other@1=cpu_scalar?
torch.Tensor.neg operands +elementwise self@0=same
torch.Tensor.neg_ operands +elementwise self@0=same!
torch.Tensor.negative operands self@0=same
torch.Tensor.negative_ operands self@0=same!
torch.Tensor.nelement none self@0=same
torch.Tensor.new operands +device self@0=same
torch.Tensor.new_empty operands +device self@0=same
torch.Tensor.new_empty_strided operands +device self@0=same
torch.Tensor.new_full operands +device self@0=same
torch.Tensor.new_ones operands +device self@0=same
torch.Tensor.new_tensor operands +device self@0=same data@1=any?
torch.Tensor.new_zeros operands +device self@0=same
torch.Tensor.nextafter operands +elementwise self@0=same other@1=same
torch.Tensor.nextafter_ operands +elementwise self@0=same! other@1=same
torch.Tensor.nonzero operands self@0=same
torch.Tensor.nonzero_static operands self@0=same
torch.Tensor.norm operands self@0=same
torch.Tensor.normal_ operands +generator +random self@0=same!
torch.Tensor.not_equal operands self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.not_equal_ operands self@0=same! other@1=cpu_scalar?
torch.Tensor.numel none self@0=same
torch.Tensor.numpy none self@0=host
torch.Tensor.orgqr operands self@0=same input2@1=same
torch.Tensor.ormqr operands +mps self@0=same input2@1=same input3@2=same
torch.Tensor.outer operands self@0=same vec2@1=same
torch.Tensor.permute operands self@0=same
torch.Tensor.pin_memory host self@0=host
torch.Tensor.pinverse operands self@0=same
torch.Tensor.polygamma operands +elementwise self@0=same
torch.Tensor.polygamma_ operands +elementwise self@0=same!
torch.Tensor.positive operands +elementwise self@0=same
torch.Tensor.pow operands +elementwise self@0=cpu_scalar exponent@1=cpu_scalar?
torch.Tensor.pow_ operands +elementwise self@0=same! exponent@1=cpu_scalar?
torch.Tensor.prelu operands self@0=same weight@1=same
torch.Tensor.prod operands self@0=same
torch.Tensor.put operands self@0=same index@1=same source@2=same
torch.Tensor.put_ operands +mps self@0=same! index@1=same source@2=same
torch.Tensor.q_per_channel_axis none self@0=same
torch.Tensor.q_per_channel_scales operands self@0=same
torch.Tensor.q_per_channel_zero_points operands self@0=same
torch.Tensor.q_scale none self@0=same
torch.Tensor.q_zero_point none self@0=same
torch.Tensor.qr operands self@0=same
torch.Tensor.qscheme none self@0=same
torch.Tensor.quantile operands +devices self@0=same q@1=same?
torch.Tensor.rad2deg operands +elementwise self@0=same
torch.Tensor.rad2deg_ operands +elementwise self@0=same!
torch.Tensor.random_ operands +generator +random self@0=same!
torch.Tensor.ravel operands self@0=same
torch.Tensor.reciprocal operands +elementwise self@0=same
torch.Tensor.reciprocal_ operands +elementwise self@0=same!
torch.Tensor.record_stream none self@0=same!
torch.Tensor.relu operands +elementwise self@0=same
torch.Tensor.relu_ operands +elementwise self@0=same!
torch.Tensor.remainder operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.remainder_ operands +elementwise self@0=same! other@1=cpu_scalar?
torch.Tensor.renorm operands self@0=same
torch.Tensor.renorm_ operands self@0=same!
torch.Tensor.repeat operands self@0=same
torch.Tensor.repeat_interleave operands self@0=same repeats@1=same?
torch.Tensor.requires_grad_ operands self@0=same!
torch.Tensor.reshape operands self@0=same
torch.Tensor.reshape_as operands self@0=same other@1=any
torch.Tensor.resize_ operands self@0=same!
torch.Tensor.resize_as_ operands self@0=same! the_template@1=any
torch.Tensor.resize_as_sparse_ operands self@0=same! the_template@1=cpu_scalar
torch.Tensor.resolve_conj operands self@0=same
torch.Tensor.resolve_neg operands self@0=same
torch.Tensor.retain_grad none self@0=same!
torch.Tensor.roll operands self@0=same
torch.Tensor.rot90 operands self@0=same
torch.Tensor.round operands +elementwise self@0=same
torch.Tensor.round_ operands +elementwise self@0=same!
torch.Tensor.row_indices operands self@0=same
torch.Tensor.rsqrt operands +elementwise self@0=same
torch.Tensor.rsqrt_ operands +elementwise self@0=same!
torch.Tensor.scatter operands self@0=same index@2=same src@3=same?
torch.Tensor.scatter_ operands self@0=same! index@2=same src@3=same?
torch.Tensor.scatter_add operands self@0=same index@2=same src@3=same
torch.Tensor.scatter_add_ operands self@0=same! index@2=same src@3=same
torch.Tensor.scatter_reduce operands self@0=same index@2=same src@3=same
torch.Tensor.scatter_reduce_ operands self@0=same! index@2=same src@3=same
torch.Tensor.select operands self@0=same
torch.Tensor.select_scatter operands self@0=same src@1=any
torch.Tensor.set_ operands self@0=same! source@1=same?
torch.Tensor.sgn operands +elementwise self@0=same
torch.Tensor.sgn_ operands +elementwise self@0=same!
torch.Tensor.short operands +elementwise self@0=same
torch.Tensor.sigmoid operands +elementwise self@0=same
torch.Tensor.sigmoid_ operands +elementwise self@0=same!
torch.Tensor.sign operands +elementwise self@0=same
torch.Tensor.sign_ operands +elementwise self@0=same!
torch.Tensor.signbit operands +elementwise self@0=same
torch.Tensor.sin operands +elementwise self@0=same
torch.Tensor.sin_ operands +elementwise self@0=same!
torch.Tensor.sinc operands +elementwise self@0=same
torch.Tensor.sinc_ operands +elementwise self@0=same!
torch.Tensor.sinh operands +elementwise self@0=same
torch.Tensor.sinh_ operands +elementwise self@0=same!
torch.Tensor.size none self@0=same
torch.Tensor.slice_inverse operands self@0=cpu_scalar src@1=cpu_scalar
torch.Tensor.slice_scatter operands self@0=same src@1=any
torch.Tensor.slogdet operands self@0=same
torch.Tensor.smm operands self@0=cpu_scalar mat2@1=cpu_scalar
torch.Tensor.softmax operands self@0=same
torch.Tensor.sort operands self@0=same
torch.Tensor.sparse_dim none self@0=same
torch.Tensor.sparse_mask operands self@0=cpu_scalar mask@1=cpu_scalar
torch.Tensor.sparse_resize_ operands self@0=same!
torch.Tensor.sparse_resize_and_clear_ operands self@0=same!
torch.Tensor.split operands self@0=same
torch.Tensor.split_with_sizes operands self@0=same
torch.Tensor.sqrt operands +elementwise self@0=same
torch.Tensor.sqrt_ operands +elementwise self@0=same!
torch.Tensor.square operands +elementwise self@0=same
torch.Tensor.square_ operands +elementwise self@0=same!
torch.Tensor.squeeze operands self@0=same
torch.Tensor.squeeze_ operands self@0=same!
torch.Tensor.sspaddmm operands self@0=same mat1@1=same mat2@2=same
torch.Tensor.std operands self@0=same
torch.Tensor.stft operands +devices self@0=same window@4=same
torch.Tensor.storage_offset none self@0=same
torch.Tensor.stride none self@0=same
torch.Tensor.sub operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.sub_ operands +elementwise self@0=same! other@1=cpu_scalar?
torch.Tensor.subtract operands self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.subtract_ operands self@0=same! other@1=cpu_scalar?
torch.Tensor.sum operands self@0=same
torch.Tensor.sum_to_size operands self@0=same
torch.Tensor.svd operands self@0=same
torch.Tensor.swapaxes operands self@0=same
torch.Tensor.swapaxes_ operands self@0=same!
torch.Tensor.swapdims operands self@0=same
torch.Tensor.swapdims_ operands self@0=same!
torch.Tensor.t operands self@0=same
torch.Tensor.t_ operands self@0=same!
torch.Tensor.take operands +mps self@0=same index@1=same
torch.Tensor.take_along_dim operands self@0=same indices@1=same
torch.Tensor.tan operands +elementwise self@0=same
torch.Tensor.tan_ operands +elementwise self@0=same!
torch.Tensor.tanh operands +elementwise self@0=same
torch.Tensor.tanh_ operands +elementwise self@0=same!
torch.Tensor.tensor_split operands self@0=same tensor_indices_or_sections@1=host?
torch.Tensor.tile operands self@0=same
torch.Tensor.to_dense operands self@0=same
torch.Tensor.to_mkldnn operands self@0=same
torch.Tensor.to_padded_tensor operands self@0=same
torch.Tensor.to_sparse operands self@0=same
torch.Tensor.to_sparse_bsc operands self@0=same
torch.Tensor.to_sparse_bsr operands self@0=same
torch.Tensor.to_sparse_csc operands self@0=same
torch.Tensor.to_sparse_csr operands self@0=same
torch.Tensor.tolist none self@0=same
torch.Tensor.topk operands self@0=same
torch.Tensor.trace operands self@0=same
torch.Tensor.transpose operands self@0=same
torch.Tensor.transpose_ operands self@0=same!
torch.Tensor.triangular_solve operands self@0=same A@1=same
torch.Tensor.tril operands self@0=same
torch.Tensor.tril_ operands self@0=same!
torch.Tensor.triu operands self@0=same
torch.Tensor.triu_ operands self@0=same!
torch.Tensor.true_divide operands self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.true_divide_ operands self@0=same! other@1=cpu_scalar?
torch.Tensor.trunc operands +elementwise self@0=same
torch.Tensor.trunc_ operands +elementwise self@0=same!
torch.Tensor.type_as operands self@0=any other@1=same
torch.Tensor.unbind operands self@0=same
torch.Tensor.unflatten operands self@0=same
torch.Tensor.unfold operands self@0=same
torch.Tensor.uniform_ operands +generator +random self@0=same!
torch.Tensor.unique operands self@0=same
torch.Tensor.unique_consecutive operands self@0=same
torch.Tensor.unsafe_chunk operands self@0=same
torch.Tensor.unsafe_split operands self@0=same
torch.Tensor.unsafe_split_with_sizes operands self@0=same
torch.Tensor.unsqueeze operands self@0=same
torch.Tensor.unsqueeze_ operands self@0=same!
torch.Tensor.values operands self@0=same
torch.Tensor.var operands self@0=same
torch.Tensor.vdot operands self@0=same other@1=same
torch.Tensor.view operands self@0=same
torch.Tensor.view_as operands self@0=same other@1=any
torch.Tensor.vsplit operands self@0=same
torch.Tensor.where operands self@0=scalar condition@1=scalar other@2=scalar?
torch.Tensor.xlogy operands +elementwise self@0=cpu_scalar other@1=cpu_scalar?
torch.Tensor.xlogy_ operands self@0=same! other@1=cpu_scalar?
torch.Tensor.zero_ operands self@0=same!
torch.abs operands +elementwise input@0=same
torch.abs_ operands input@0=same!
torch.absolute operands input@0=same
torch.acos operands +elementwise input@0=same
torch.acos_ operands +elementwise input@0=same!
torch.acosh operands +elementwise input@0=same
torch.acosh_ operands +elementwise input@0=same!
torch.adaptive_avg_pool1d operands input@0=same
torch.adaptive_max_pool1d operands input@0=same
torch.add operands +elementwise input@0=cpu_scalar? other@1=cpu_scalar?
torch.addbmm operands input@0=same batch1@1=same batch2@2=same
torch.addcdiv operands +elementwise input@0=same tensor1@1=same tensor2@2=same
torch.addcmul operands +elementwise input@0=same tensor1@1=same tensor2@2=cpu_scalar
torch.addmm operands input@0=same mat1@1=same mat2@2=same
torch.addmv operands input@0=same mat@1=same vec@2=same
torch.addmv_ operands input@0=same! mat@1=same vec@2=same
torch.addr operands input@0=same vec1@1=same vec2@2=same
torch.adjoint operands input@0=same
torch.affine_grid_generator operands theta@0=same
torch.alias_copy operands input@0=same
torch.all operands input@0=same
torch.allclose none input@0=cpu_scalar other@1=cpu_scalar
torch.alpha_dropout operands +random input@0=same
torch.alpha_dropout_ operands +random input@0=same!
torch.amax operands input@0=same
torch.amin operands input@0=same
torch.aminmax operands input@0=same
torch.angle operands +elementwise input@0=same
torch.any operands input@0=same
torch.arange default +device
torch.arccos operands input@0=same
torch.arccos_ operands input@0=same!
torch.arccosh operands input@0=same
torch.arccosh_ operands input@0=same!
torch.arcsin operands input@0=same
torch.arcsin_ operands input@0=same!
torch.arcsinh operands input@0=same
torch.arcsinh_ operands input@0=same!
torch.arctan operands input@0=same
torch.arctan2 operands input@0=cpu_scalar other@1=cpu_scalar
torch.arctan_ operands input@0=same!
torch.arctanh operands input@0=same
torch.arctanh_ operands input@0=same!
torch.argmax operands input@0=same
torch.argmin operands input@0=same
torch.argsort operands input@0=same
torch.argwhere operands input@0=same
torch.as_strided operands input@0=same
torch.as_strided_ operands input@0=same!
torch.as_strided_copy operands input@0=same
torch.as_strided_scatter operands input@0=same src@1=any
torch.as_tensor operands +device data@0=same?
torch.asarray operands +device obj@0=same?
torch.asin operands +elementwise input@0=same
torch.asin_ operands +elementwise input@0=same!
torch.asinh operands +elementwise input@0=same
torch.asinh_ operands +elementwise input@0=same!
torch.atan operands +elementwise input@0=same
torch.atan2 operands +elementwise input@0=cpu_scalar other@1=cpu_scalar
torch.atan_ operands +elementwise input@0=same!
torch.atanh operands +elementwise input@0=same
torch.atanh_ operands +elementwise input@0=same!
torch.atleast_1d each tensors@0=any*
torch.atleast_2d each tensors@0=any*
torch.atleast_3d each tensors@0=any*
torch.avg_pool1d operands input@0=same
torch.baddbmm operands input@0=same batch1@1=same batch2@2=same
torch.bartlett_window default +device
torch.batch_norm operands input@0=same weight@1=same bias@2=same running_mean@3=same running_var@4=same
torch.batch_norm_backward_elemt operands grad_out@0=same input@1=same mean@2=same invstd@3=same weight@4=same sum_dy@5=same sum_dy_xmu@6=same count@7=same
torch.batch_norm_backward_reduce operands grad_out@0=same input@1=same mean@2=same invstd@3=same weight@4=same
torch.batch_norm_elemt operands input@0=same weight@1=same bias@2=same mean@3=same invstd@4=same
torch.batch_norm_gather_stats operands input@0=same mean@1=same invstd@2=same running_mean@3=same running_var@4=same
torch.batch_norm_gather_stats_with_counts operands input@0=same mean@1=same invstd@2=same running_mean@3=same running_var@4=same counts@7=same
torch.batch_norm_stats operands input@0=same
torch.batch_norm_update_stats operands input@0=same running_mean@1=same running_var@2=same
torch.bernoulli operands +generator +random input@0=same
torch.bilinear operands input1@0=same input2@1=same weight@2=same bias@3=same
torch.binary_cross_entropy_with_logits operands input@0=cpu_scalar target@1=same weight@2=cpu_scalar pos_weight@3=cpu_scalar
torch.bincount operands input@0=same weights@1=same
torch.binomial operands +generator +random count@0=same prob@1=same
torch.bitwise_and operands +elementwise input@0=cpu_scalar? other@1=cpu_scalar?
torch.bitwise_left_shift operands +elementwise input@0=cpu_scalar? other@1=cpu_scalar?
torch.bitwise_not operands +elementwise input@0=same
torch.bitwise_or operands +elementwise input@0=cpu_scalar? other@1=cpu_scalar?
torch.bitwise_right_shift operands +elementwise input@0=cpu_scalar? other@1=cpu_scalar?
torch.bitwise_xor operands +elementwise input@0=cpu_scalar? other@1=cpu_scalar?
torch.blackman_window default +device
torch.block_diag operands +devices tensors@0=same*
torch.bmm operands input@0=same mat2@1=same
torch.broadcast_tensors each tensors@0=any*
torch.broadcast_to operands input@0=same
torch.bucketize operands input@0=same? boundaries@1=same
torch.can_cast none
torch.cartesian_prod operands +devices tensors@0=same*
torch.cat operands tensors@0=same[
torch.ccol_indices_copy operands input@0=same
torch.cdist operands x1@0=same x2@1=same
torch.ceil operands +elementwise input@0=same
torch.ceil_ operands +elementwise input@0=same!
torch.celu operands +elementwise input@0=same
torch.celu_ operands +elementwise input@0=same!
torch.chain_matmul operands +devices matrices@0=same*
torch.channel_shuffle operands input@0=same
torch.cholesky operands input@0=same
torch.cholesky_inverse operands input@0=same
torch.cholesky_solve operands +devices input@0=same input2@1=same
torch.choose_qparams_optimized operands input@0=same
torch.chunk operands input@0=same
torch.clamp operands +elementwise input@0=same min@1=same? max@2=same?
torch.clamp_ operands +elementwise input@0=same! min@1=same? max@2=same?
torch.clamp_max operands +elementwise input@0=same max@1=same?
torch.clamp_max_ operands +elementwise input@0=same! max@1=same?
torch.clamp_min operands +elementwise input@0=same min@1=same?
torch.clamp_min_ operands +elementwise input@0=same! min@1=same?
torch.clip operands +elementwise input@0=same min@1=same? max@2=same?
torch.clip_ operands +elementwise input@0=same! min@1=same? max@2=same?
torch.clone operands +elementwise input@0=same
torch.col_indices_copy operands input@0=same
torch.column_stack operands tensors@0=same[
torch.combinations operands input@0=same
torch.complex operands real@0=same imag@1=same
torch.concat operands tensors@0=same[
torch.concatenate operands tensors@0=same[
torch.conj operands input@0=same
torch.conj_physical operands +elementwise input@0=same
torch.conj_physical_ operands +elementwise input@0=same!
torch.constant_pad_nd operands input@0=same
torch.conv1d operands input@0=same weight@1=same bias@2=same
torch.conv2d operands input@0=same weight@1=same bias@2=same
torch.conv3d operands input@0=same weight@1=same bias@2=same
torch.conv_tbc operands input@0=cpu_scalar weight@1=cpu_scalar bias@2=cpu_scalar
torch.conv_transpose1d operands input@0=same weight@1=same bias@2=same
torch.conv_transpose2d operands input@0=same weight@1=same bias@2=same
torch.conv_transpose3d operands input@0=same weight@1=same bias@2=same
torch.convolution operands input@0=same weight@1=same bias@2=same
torch.copysign operands +elementwise input@0=cpu_scalar other@1=cpu_scalar?
torch.corrcoef operands input@0=same
torch.cos operands +elementwise input@0=same
torch.cos_ operands +elementwise input@0=same!
torch.cosh operands +elementwise input@0=same
torch.cosh_ operands +elementwise input@0=same!
torch.cosine_embedding_loss operands input1@0=same input2@1=same target@2=cpu_scalar
torch.cosine_similarity operands x1@0=same x2@1=same
torch.count_nonzero operands input@0=same
torch.cov operands input@0=same fweights=cpu_scalar aweights=cpu_scalar
torch.cross operands input@0=same other@1=same
torch.crow_indices_copy operands input@0=same
torch.ctc_loss operands log_probs@0=same targets@1=any input_lengths@2=any? target_lengths@3=any?
torch.cuda.get_rng_state host
torch.cuda.set_rng_state none new_state@0=host
torch.cudnn_affine_grid_generator operands theta@0=same
torch.cudnn_batch_norm operands input@0=same weight@1=same bias@2=same running_mean@3=same running_var@4=same
torch.cudnn_convolution operands input@0=same weight@1=same
torch.cudnn_convolution_add_relu operands input@0=same weight@1=same z@2=same bias@4=same
torch.cudnn_convolution_relu operands input@0=same weight@1=same bias@2=same
torch.cudnn_convolution_transpose operands input@0=same weight@1=same
torch.cudnn_grid_sampler operands input@0=same grid@1=same
torch.cudnn_is_acceptable none input@0=same
torch.cummax operands input@0=same
torch.cummin operands input@0=same
torch.cumprod operands input@0=same
torch.cumsum operands input@0=same
torch.cumulative_trapezoid operands y@0=same x@1=same
torch.deg2rad operands +elementwise input@0=same
torch.deg2rad_ operands +elementwise input@0=same!
torch.dequantize operands input@0=same
torch.det operands input@0=same
torch.detach operands input@0=same
torch.detach_ operands input@0=same!
torch.detach_copy operands input@0=same
torch.diag operands input@0=same
torch.diag_embed operands input@0=same
torch.diagflat operands input@0=same
torch.diagonal operands input@0=same
torch.diagonal_copy operands input@0=same
torch.diagonal_scatter operands input@0=same src@1=any
torch.diff operands input@0=same prepend@3=same append@4=same
torch.digamma operands +elementwise input@0=same
torch.dist operands input@0=cpu_scalar other@1=cpu_scalar
torch.distributed.all_gather none +collective tensor_list@0=same[ tensor@1=same
torch.distributed.all_gather_coalesced none +collective output_tensor_lists@0=same[ input_tensor_list@1=same[
torch.distributed.all_gather_into_tensor none +collective output_tensor@0=same input_tensor@1=same
torch.distributed.all_gather_single none +collective output_tensor@0=same input_tensor@1=same
torch.distributed.all_reduce none +collective tensor@0=same
torch.distributed.all_reduce_coalesced none +collective tensors@0=same[
torch.distributed.all_to_all none +collective output_tensor_list@0=same[ input_tensor_list@1=same[
torch.distributed.all_to_all_single none +collective output@0=same input@1=same
torch.distributed.broadcast none +collective tensor@0=same
torch.distributed.gather none +collective tensor@0=same gather_list@1=same[
torch.distributed.irecv none +collective tensor@0=same
torch.distributed.isend none +collective tensor@0=same
torch.distributed.recv none +collective tensor@0=same
torch.distributed.reduce none +collective tensor@0=same
torch.distributed.reduce_scatter none +collective output@0=same input_list@1=same[
torch.distributed.reduce_scatter_single none +collective output@0=same input@1=same
torch.distributed.reduce_scatter_tensor none +collective output@0=same input@1=same
torch.distributed.scatter none +collective tensor@0=same scatter_list@1=same[
torch.distributed.send none +collective tensor@0=same
torch.div operands +elementwise input@0=cpu_scalar? other@1=cpu_scalar?
torch.divide operands input@0=cpu_scalar? other@1=cpu_scalar?
torch.dot operands input@0=same tensor@1=same
torch.dropout operands +random input@0=same
torch.dropout_ operands +random input@0=same!
torch.dsplit operands input@0=same
torch.dstack operands tensors@0=same[
torch.eig operands self@0=same
torch.einsum operands args@0=same?*
torch.embedding operands weight@0=same indices@1=same
torch.embedding_bag operands weight@0=same indices@1=cpu_scalar offsets@2=same per_sample_weights@6=same
torch.embedding_renorm_ operands input@0=same! indices@1=same
torch.empty default +device
torch.empty_like operands +device input@0=same
torch.empty_permuted default +device
torch.empty_quantized operands +device qtensor@1=same
torch.empty_strided default +device
torch.eq operands +elementwise input@0=cpu_scalar other@1=cpu_scalar?
torch.equal none +elementwise input@0=same other@1=same
torch.erf operands +elementwise input@0=same
torch.erf_ operands +elementwise input@0=same!
torch.erfc operands +elementwise input@0=same
torch.erfc_ operands +elementwise input@0=same!
torch.erfinv operands +elementwise input@0=same
torch.exp operands +elementwise input@0=same
torch.exp2 operands +elementwise input@0=same
torch.exp2_ operands +elementwise input@0=same!
torch.exp_ operands +elementwise input@0=same!
torch.expand_copy operands input@0=same
torch.expm1 operands +elementwise input@0=same
torch.expm1_ operands +elementwise input@0=same!
torch.eye default +device
torch.fake_quantize_per_channel_affine operands input@0=cpu_scalar scale@1=cpu_scalar zero_point@2=cpu_scalar
torch.fake_quantize_per_tensor_affine operands input@0=cpu_scalar scale@1=cpu_scalar? zero_point@2=cpu_scalar?
torch.fbgemm_linear_fp16_weight operands input@0=cpu_scalar packed_weight@1=cpu_scalar bias@2=cpu_scalar output@3=same!
torch.fbgemm_linear_fp16_weight_fp32_activation operands input@0=cpu_scalar packed_weight@1=cpu_scalar bias@2=cpu_scalar output@3=same!
torch.fbgemm_linear_int8_weight operands input@0=cpu_scalar weight@1=cpu_scalar packed@2=cpu_scalar col_offsets@3=cpu_scalar bias@6=cpu_scalar
torch.fbgemm_linear_int8_weight_fp32_activation operands input@0=cpu_scalar weight@1=cpu_scalar packed@2=cpu_scalar col_offsets@3=cpu_scalar bias@6=cpu_scalar
torch.fbgemm_linear_quantize_weight operands input@0=same
torch.fbgemm_pack_gemm_matrix_fp16 operands input@0=same
torch.fbgemm_pack_quantized_matrix operands input@0=same
torch.feature_alpha_dropout operands +random input@0=same
torch.feature_alpha_dropout_ operands +random input@0=same!
torch.feature_dropout operands +random input@0=same
torch.feature_dropout_ operands +random input@0=same!
torch.fft.fft operands input@0=same
torch.fft.fft2 operands input@0=same
torch.fft.fftfreq default +device
torch.fft.fftn operands input@0=same
torch.fft.fftshift operands input@0=same
torch.fft.hfft operands input@0=same
torch.fft.hfft2 operands input@0=same
torch.fft.hfftn operands input@0=same
torch.fft.ifft operands input@0=same
torch.fft.ifft2 operands input@0=same
torch.fft.ifftn operands input@0=same
torch.fft.ifftshift operands input@0=same
torch.fft.ihfft operands input@0=same
torch.fft.ihfft2 operands input@0=same
torch.fft.ihfftn operands input@0=same
torch.fft.irfft operands input@0=same
torch.fft.irfft2 operands input@0=same
torch.fft.irfftn operands input@0=same
torch.fft.rfft operands input@0=same
torch.fft.rfft2 operands input@0=same
torch.fft.rfftfreq default +device
torch.fft.rfftn operands input@0=same
torch.fill operands input@0=same value@1=number?
torch.fill_ operands input@0=same! value@1=number?
torch.fix operands input@0=same
torch.fix_ operands input@0=same!
torch.flatten operands input@0=same
torch.flip operands input@0=same
torch.fliplr operands input@0=same
torch.flipud operands input@0=same
torch.float_power operands +elementwise input@0=cpu_scalar? exponent@1=cpu_scalar?
torch.floor operands +elementwise input@0=same
torch.floor_ operands +elementwise input@0=same!
torch.floor_divide operands input@0=cpu_scalar? other@1=cpu_scalar?
torch.fmax operands +elementwise input@0=cpu_scalar other@1=cpu_scalar
torch.fmin operands +elementwise input@0=cpu_scalar other@1=cpu_scalar
torch.fmod operands +elementwise input@0=cpu_scalar other@1=cpu_scalar?
torch.frac operands +elementwise input@0=same
torch.frac_ operands +elementwise input@0=same!
torch.frexp operands +elementwise input@0=same
torch.frobenius_norm operands input@0=same
torch.from_file default +device
torch.from_numpy host
torch.frombuffer host
torch.full default +device
torch.full_like operands +device input@0=same
torch.fused_moving_avg_obs_fake_quant operands input@0=cpu_scalar observer_on@1=cpu_scalar fake_quant_on@2=cpu_scalar running_min@3=same! running_max@4=same! scale@5=same! zero_point@6=same!
torch.gather operands input@0=same index@2=same
torch.gcd operands +elementwise input@0=same other@1=same
torch.gcd_ operands input@0=same! other@1=same
torch.ge operands +elementwise input@0=cpu_scalar other@1=cpu_scalar?
torch.geqrf operands +mps input@0=same
torch.ger operands input@0=same vec2@1=same
torch.get_device none input@0=same
torch.get_rng_state host
torch.gradient operands +devices input@0=same spacing=same?[
torch.greater operands input@0=cpu_scalar other@1=cpu_scalar?
torch.greater_equal operands input@0=cpu_scalar other@1=cpu_scalar?
torch.grid_sampler operands input@0=same grid@1=same
torch.grid_sampler_2d operands input@0=same grid@1=same
torch.grid_sampler_3d operands input@0=same grid@1=same
torch.group_norm operands input@0=same weight@2=same bias@3=same
torch.gru operands +random input@0=same hx@1=same[ params@2=same[
torch.gru_cell operands input@0=cpu_scalar hx@1=cpu_scalar w_ih@2=cpu_scalar w_hh@3=cpu_scalar b_ih@4=cpu_scalar b_hh@5=cpu_scalar
torch.gt operands +elementwise input@0=cpu_scalar other@1=cpu_scalar?
torch.hamming_window default +device
torch.hann_window default +device
torch.hardshrink operands +elementwise input@0=same
torch.hash_tensor operands +mps input@0=same
torch.heaviside operands +elementwise +mps input@0=cpu_scalar values@1=cpu_scalar
torch.hinge_embedding_loss operands input@0=scalar target@1=scalar
torch.histc operands input@0=same
torch.histogram host input@0=host bins@1=host? weight=host
torch.histogramdd host input@0=host bins@1=host? weight=host
torch.hsplit operands input@0=same
torch.hspmm operands mat1@0=cpu_scalar mat2@1=cpu_scalar
torch.hstack operands tensors@0=same[
torch.hypot operands +elementwise input@0=cpu_scalar other@1=cpu_scalar
torch.i0 operands +elementwise input@0=same
torch.i0_ operands +elementwise input@0=same!
torch.igamma operands +elementwise input@0=same other@1=same
torch.igammac operands +elementwise input@0=same other@1=same
torch.imag operands input@0=same
torch.index_add operands input@0=same index@2=same source@3=same
torch.index_copy operands input@0=same index@2=same source@3=same
torch.index_fill operands input@0=same index@2=same value@3=number?
torch.index_put operands input@0=same indices@1=any[ values@2=number
torch.index_put_ operands input@0=same! indices@1=any[ values@2=number
torch.index_reduce operands input@0=same index@2=same source@3=same
torch.index_select operands input@0=same index@2=same
torch.indices_copy operands input@0=same
torch.inner operands +devices input@0=same other@1=same
torch.instance_norm operands input@0=same weight@1=same bias@2=same running_mean@3=same running_var@4=same
torch.int_repr operands input@0=same
torch.inverse operands input@0=same
torch.is_complex none input@0=same
torch.is_conj none input@0=same
torch.is_distributed none input@0=same
torch.is_floating_point none input@0=same
torch.is_inference none input@0=same
torch.is_neg none input@0=same
torch.is_nonzero none input@0=same
torch.is_same_size none input@0=any other@1=any
torch.is_signed none input@0=same
torch.is_vulkan_available none
torch.isclose operands input@0=cpu_scalar other@1=cpu_scalar
torch.isfinite operands +elementwise input@0=same
torch.isin operands elements@0=same? test_elements@1=same?
torch.isinf operands +elementwise input@0=same
torch.isnan operands +elementwise input@0=same
torch.isneginf operands +elementwise input@0=same
torch.isposinf operands +elementwise input@0=same
torch.isreal operands input@0=same
torch.istft operands +devices input@0=same window@4=same
torch.kaiser_window default +device
torch.kl_div operands input@0=cpu_scalar target@1=cpu_scalar
torch.kron operands input@0=cpu_scalar other@1=cpu_scalar
torch.kthvalue operands input@0=same
torch.layer_norm operands input@0=same weight@2=same bias@3=same
torch.lcm operands +elementwise input@0=same other@1=same
torch.lcm_ operands input@0=same! other@1=same
torch.ldexp operands +elementwise input@0=cpu_scalar other@1=cpu_scalar
torch.ldexp_ operands +elementwise input@0=same! other@1=cpu_scalar
torch.le operands +elementwise input@0=cpu_scalar other@1=cpu_scalar?
torch.lerp operands +elementwise input@0=same end@1=same weight@2=cpu_scalar?
torch.less operands input@0=cpu_scalar other@1=cpu_scalar?
torch.less_equal operands input@0=cpu_scalar other@1=cpu_scalar?
torch.lgamma operands +elementwise input@0=same
torch.linalg.cholesky operands input@0=same
torch.linalg.cholesky_ex operands input@0=same
torch.linalg.cond operands input@0=same
torch.linalg.cross operands input@0=same other@1=same
torch.linalg.det operands A@0=same
torch.linalg.diagonal operands A@0=same
torch.linalg.eig operands +mps input@0=same
torch.linalg.eigh operands +mps input@0=same
torch.linalg.eigvals operands +mps input@0=same
torch.linalg.eigvalsh operands +mps input@0=same
torch.linalg.householder_product operands input@0=same tau@1=same
torch.linalg.inv operands A@0=same
torch.linalg.inv_ex operands A@0=same
torch.linalg.ldl_factor operands +mps input@0=same
torch.linalg.ldl_factor_ex operands +mps input@0=same
torch.linalg.ldl_solve operands +mps LD@0=same pivots@1=same B@2=same
torch.linalg.lstsq operands input@0=same b@1=same
torch.linalg.lu operands A@0=same
torch.linalg.lu_factor operands A@0=same
torch.linalg.lu_factor_ex operands A@0=same
torch.linalg.lu_solve operands +mps LU@0=same pivots@1=same B@2=same
torch.linalg.matmul operands input@0=same other@1=same
torch.linalg.matrix_exp operands input@0=same
torch.linalg.matrix_norm operands input@0=same
torch.linalg.matrix_power operands input@0=same
torch.linalg.matrix_rank operands +devices input@0=same tol@1=cpu_scalar? atol=same? rtol=same?
torch.linalg.multi_dot operands +devices tensors@0=same[
torch.linalg.norm operands input@0=same
torch.linalg.pinv operands input@0=same rcond@1=cpu_scalar? atol=cpu_scalar? rtol=same?
torch.linalg.qr operands A@0=same
torch.linalg.slogdet operands A@0=same
torch.linalg.solve operands A@0=same B@1=same
torch.linalg.solve_ex operands A@0=same B@1=same
torch.linalg.solve_triangular operands input@0=same B@1=same
torch.linalg.svd operands A@0=same
torch.linalg.svdvals operands A@0=same
torch.linalg.tensorinv operands input@0=same
torch.linalg.tensorsolve operands input@0=same other@1=same
torch.linalg.vander operands x@0=same
torch.linalg.vecdot operands x@0=cpu_scalar y@1=cpu_scalar
torch.linalg.vector_norm operands input@0=same
torch.linspace default +device start@0=number? end@1=number?
torch.lobpcg operands A@0=cpu_scalar B@2=cpu_scalar X@3=cpu_scalar iK@5=cpu_scalar
torch.log operands +elementwise input@0=same
torch.log10 operands +elementwise input@0=same
torch.log10_ operands +elementwise input@0=same!
torch.log1p operands +elementwise input@0=same
torch.log1p_ operands +elementwise input@0=same!
torch.log2 operands +elementwise input@0=same
torch.log2_ operands +elementwise input@0=same!
torch.log_ operands +elementwise input@0=same!
torch.log_softmax operands input@0=same
torch.logaddexp operands +elementwise input@0=same other@1=same
torch.logaddexp2 operands +elementwise input@0=same other@1=same
torch.logcumsumexp operands input@0=same
torch.logdet operands input@0=same
torch.logical_and operands +elementwise input@0=cpu_scalar other@1=cpu_scalar
torch.logical_not operands +elementwise input@0=same
torch.logical_or operands +elementwise input@0=cpu_scalar other@1=cpu_scalar
torch.logical_xor operands +elementwise input@0=cpu_scalar other@1=cpu_scalar
torch.logit operands +elementwise input@0=same
torch.logit_ operands +elementwise input@0=same!
torch.logspace default +device start@0=number? end@1=number?
torch.logsumexp operands input@0=same
torch.lstm operands +random input@0=same hx@1=same[ params@2=same[
torch.lstm_cell operands input@0=cpu_scalar hx@1=cpu_scalar[ w_ih@2=cpu_scalar w_hh@3=cpu_scalar b_ih@4=cpu_scalar b_hh@5=cpu_scalar
torch.lstsq operands input@0=cpu_scalar A@1=cpu_scalar
torch.lt operands +elementwise input@0=cpu_scalar other@1=cpu_scalar?
torch.lu operands A@0=same
torch.lu_solve operands +mps input@0=same LU_data@1=same LU_pivots@2=same
torch.lu_unpack operands LU_data@0=same LU_pivots@1=same
torch.margin_ranking_loss operands input1@0=cpu_scalar input2@1=cpu_scalar target@2=cpu_scalar
torch.masked_fill operands input@0=same mask@1=same value@2=scalar?
torch.masked_scatter operands input@0=same mask@1=same source@2=same
torch.masked_select operands input@0=same mask@1=same
torch.matmul operands input@0=same other@1=same
torch.matrix_exp operands input@0=same
torch.matrix_power operands input@0=same
torch.matrix_rank operands input@0=same
torch.max operands input@0=cpu_scalar other@1=cpu_scalar?
torch.max_pool1d operands input@0=same
torch.max_pool1d_with_indices operands input@0=same
torch.max_pool2d operands input@0=same
torch.max_pool3d operands input@0=same
torch.maximum operands +elementwise input@0=cpu_scalar other@1=cpu_scalar
torch.mean operands input@0=same
torch.median operands input@0=same
torch.meshgrid operands +devices tensors@0=same*
torch.min operands input@0=cpu_scalar other@1=cpu_scalar?
torch.minimum operands +elementwise input@0=cpu_scalar other@1=cpu_scalar
torch.miopen_batch_norm operands input@0=same weight@1=same bias@2=same running_mean@3=same running_var@4=same
torch.miopen_convolution operands input@0=same weight@1=same bias@2=same
torch.miopen_convolution_add_relu operands input@0=same weight@1=same z@2=same bias@4=same
torch.miopen_convolution_relu operands input@0=same weight@1=same bias@2=same
torch.miopen_convolution_transpose operands input@0=same weight@1=same bias@2=same
torch.miopen_ctc_loss operands log_probs@0=same targets@1=same input_lengths@2=same? target_lengths@3=same?
torch.miopen_depthwise_convolution operands input@0=same weight@1=same bias@2=same
torch.miopen_rnn operands +random input@0=same weight@1=same[ hx@3=same cx@4=same dropout_state@13=same
torch.mkldnn_adaptive_avg_pool2d operands input@0=same
torch.mkldnn_convolution operands input@0=cpu_scalar weight@1=cpu_scalar bias@2=cpu_scalar
torch.mkldnn_linear_backward_weights operands grad_output@0=cpu_scalar input@1=cpu_scalar weight@2=cpu_scalar
torch.mkldnn_max_pool2d operands input@0=same
torch.mkldnn_max_pool3d operands input@0=same
torch.mkldnn_rnn_layer operands input@0=cpu_scalar weight0@1=cpu_scalar weight1@2=cpu_scalar weight2@3=cpu_scalar weight3@4=cpu_scalar hx_@5=cpu_scalar cx_@6=cpu_scalar
torch.mm operands input@0=same mat2@1=same
torch.mode operands input@0=same
torch.moveaxis operands input@0=same
torch.movedim operands input@0=same
torch.msort operands input@0=same
torch.mul operands +elementwise input@0=cpu_scalar? other@1=cpu_scalar?
torch.multinomial operands +generator +random input@0=same
torch.multiply operands input@0=cpu_scalar? other@1=cpu_scalar?
torch.mv operands input@0=same vec@1=same
torch.mvlgamma operands +elementwise input@0=same
torch.nan_to_num operands +elementwise input@0=same
torch.nan_to_num_ operands +elementwise input@0=same!
torch.nanmean operands input@0=same
torch.nanmedian operands input@0=same
torch.nanquantile operands +devices input@0=same q@1=same?
torch.nansum operands input@0=same
torch.narrow operands input@0=same start@2=number?
torch.narrow_copy operands input@0=same
torch.native_batch_norm operands input@0=same weight@1=same bias@2=same running_mean@3=same running_var@4=same
torch.native_channel_shuffle operands input@0=same
torch.native_dropout operands +random input@0=same
torch.native_group_norm operands input@0=same weight@1=same bias@2=same
torch.native_layer_norm operands input@0=same weight@2=same bias@3=same
torch.native_norm operands input@0=same
torch.ne operands +elementwise input@0=cpu_scalar other@1=cpu_scalar?
torch.neg operands +elementwise input@0=same
torch.neg_ operands +elementwise input@0=same!
torch.negative operands input@0=same
torch.negative_ operands input@0=same!
torch.nextafter operands +elementwise input@0=same other@1=same
torch.nn.functional.adaptive_avg_pool1d operands input@0=same
torch.nn.functional.adaptive_avg_pool2d operands input@0=same
torch.nn.functional.adaptive_avg_pool3d operands input@0=same
torch.nn.functional.adaptive_max_pool1d operands input@0=same
torch.nn.functional.adaptive_max_pool1d_with_indices operands input@0=same
torch.nn.functional.adaptive_max_pool2d operands input@0=same
torch.nn.functional.adaptive_max_pool2d_with_indices operands input@0=same
torch.nn.functional.adaptive_max_pool3d operands +mps input@0=same
torch.nn.functional.adaptive_max_pool3d_with_indices operands +mps input@0=same
torch.nn.functional.affine_grid operands theta@0=same
torch.nn.functional.alpha_dropout operands +random input@0=same
torch.nn.functional.avg_pool1d operands input@0=same
torch.nn.functional.avg_pool2d operands input@0=same
torch.nn.functional.avg_pool3d operands input@0=same
torch.nn.functional.batch_norm operands input@0=same running_mean@1=same running_var@2=same weight@3=same bias@4=same
torch.nn.functional.bilinear operands input1@0=same input2@1=same weight@2=same bias@3=same
torch.nn.functional.binary_cross_entropy operands input@0=same target@1=same weight@2=cpu_scalar
torch.nn.functional.binary_cross_entropy_with_logits operands input@0=cpu_scalar target@1=same weight@2=cpu_scalar pos_weight@6=cpu_scalar
torch.nn.functional.celu operands +elementwise input@0=same
torch.nn.functional.celu_ operands +elementwise input@0=same!
torch.nn.functional.channel_shuffle operands input@0=same
torch.nn.functional.conv1d operands input@0=same weight@1=same bias@2=same
torch.nn.functional.conv2d operands input@0=same weight@1=same bias@2=same
torch.nn.functional.conv3d operands input@0=same weight@1=same bias@2=same
torch.nn.functional.conv_tbc operands input@0=cpu_scalar weight@1=cpu_scalar bias@2=cpu_scalar
torch.nn.functional.conv_transpose1d operands input@0=same weight@1=same bias@2=same
torch.nn.functional.conv_transpose2d operands input@0=same weight@1=same bias@2=same
torch.nn.functional.conv_transpose3d operands input@0=same weight@1=same bias@2=same
torch.nn.functional.cosine_embedding_loss operands input1@0=same input2@1=same target@2=cpu_scalar
torch.nn.functional.cosine_similarity operands x1@0=same x2@1=same
torch.nn.functional.cross_entropy operands input@0=same target@1=same weight@2=same
torch.nn.functional.ctc_loss operands log_probs@0=same targets@1=any input_lengths@2=any? target_lengths@3=any?
torch.nn.functional.dropout operands +random input@0=same
torch.nn.functional.dropout1d operands +random input@0=same
torch.nn.functional.dropout2d operands +random input@0=same
torch.nn.functional.dropout3d operands +random input@0=same
torch.nn.functional.elu operands +elementwise input@0=same
torch.nn.functional.elu_ operands +elementwise input@0=same!
torch.nn.functional.embedding operands input@0=same weight@1=same
torch.nn.functional.embedding_bag operands input@0=same weight@1=same offsets@2=same per_sample_weights@8=same
torch.nn.functional.feature_alpha_dropout operands +random input@0=same
torch.nn.functional.fold operands input@0=same
torch.nn.functional.fractional_max_pool2d operands +random +mps input@0=same _random_samples@5=cpu_scalar
torch.nn.functional.fractional_max_pool2d_with_indices operands +random +mps input@0=same _random_samples@5=same
torch.nn.functional.fractional_max_pool3d operands +random +mps input@0=same _random_samples@5=cpu_scalar
torch.nn.functional.fractional_max_pool3d_with_indices operands +random +mps input@0=cpu_scalar _random_samples@5=cpu_scalar
torch.nn.functional.gaussian_nll_loss operands input@0=cpu_scalar target@1=cpu_scalar var@2=cpu_scalar?
torch.nn.functional.gelu operands +elementwise input@0=same
torch.nn.functional.glu operands input@0=same
torch.nn.functional.grid_sample operands input@0=same grid@1=same
torch.nn.functional.group_norm operands input@0=same weight@2=same bias@3=same
torch.nn.functional.grouped_mm operands mat_a@0=cpu_scalar mat_b@1=cpu_scalar offs=cpu_scalar bias=cpu_scalar
torch.nn.functional.gumbel_softmax operands +random logits@0=same
torch.nn.functional.hardshrink operands +elementwise input@0=same
torch.nn.functional.hardsigmoid operands +elementwise input@0=same
torch.nn.functional.hardswish operands input@0=same
torch.nn.functional.hardtanh operands +elementwise input@0=same
torch.nn.functional.hardtanh_ operands +elementwise input@0=same!
torch.nn.functional.hinge_embedding_loss operands input@0=scalar target@1=scalar
torch.nn.functional.huber_loss operands input@0=same target@1=same weight@4=cpu_scalar
torch.nn.functional.instance_norm operands input@0=same running_mean@1=same running_var@2=same weight@3=same bias@4=same
torch.nn.functional.interpolate operands input@0=same
torch.nn.functional.kl_div operands input@0=cpu_scalar target@1=cpu_scalar
torch.nn.functional.l1_loss operands input@0=cpu_scalar target@1=cpu_scalar weight@5=cpu_scalar
torch.nn.functional.layer_norm operands input@0=same weight@2=same bias@3=same
torch.nn.functional.leaky_relu operands +elementwise input@0=same
torch.nn.functional.leaky_relu_ operands +elementwise input@0=same!
torch.nn.functional.linear operands input@0=same weight@1=same bias@2=cpu_scalar
torch.nn.functional.linear_cross_entropy operands input@0=same linear_weight@1=same target@2=same linear_bias=same weight=same
torch.nn.functional.local_response_norm operands input@0=same
torch.nn.functional.log_softmax operands input@0=same
torch.nn.functional.logsigmoid operands input@0=same
torch.nn.functional.lp_pool1d operands input@0=same
torch.nn.functional.lp_pool2d operands input@0=same
torch.nn.functional.lp_pool3d operands input@0=same
torch.nn.functional.margin_ranking_loss operands input1@0=cpu_scalar input2@1=cpu_scalar target@2=cpu_scalar
torch.nn.functional.max_pool1d operands input@0=same
torch.nn.functional.max_pool1d_with_indices operands input@0=same
torch.nn.functional.max_pool2d operands input@0=same
torch.nn.functional.max_pool2d_with_indices operands input@0=same
torch.nn.functional.max_pool3d operands input@0=same
torch.nn.functional.max_pool3d_with_indices operands input@0=same
torch.nn.functional.max_unpool1d operands input@0=same indices@1=same
torch.nn.functional.max_unpool2d operands input@0=same indices@1=same
torch.nn.functional.max_unpool3d operands input@0=same indices@1=same
torch.nn.functional.mish operands +elementwise input@0=same
torch.nn.functional.mse_loss operands input@0=cpu_scalar target@1=cpu_scalar weight@5=cpu_scalar
torch.nn.functional.multi_head_attention_forward operands +random query@0=same key@1=same value@2=same in_proj_weight@5=same in_proj_bias@6=same bias_k@7=same bias_v@8=same out_proj_weight@11=same out_proj_bias@12=same key_padding_mask@14=cpu_scalar attn_mask@16=same q_proj_weight@18=same k_proj_weight@19=same v_proj_weight@20=same static_k@21=cpu_scalar static_v@22=cpu_scalar
torch.nn.functional.multi_margin_loss operands +mps input@0=same target@1=same weight@4=same
torch.nn.functional.multilabel_margin_loss operands +mps input@0=same target@1=same
torch.nn.functional.multilabel_soft_margin_loss operands input@0=same target@1=cpu_scalar weight@2=cpu_scalar
torch.nn.functional.native_channel_shuffle operands input@0=same
torch.nn.functional.nll_loss operands input@0=same target@1=same weight@2=same
torch.nn.functional.normalize operands input@0=same
torch.nn.functional.one_hot operands input@0=same
torch.nn.functional.pad operands input@0=same
torch.nn.functional.pairwise_distance operands x1@0=cpu_scalar x2@1=cpu_scalar
torch.nn.functional.pdist operands input@0=same
torch.nn.functional.pixel_shuffle operands input@0=same
torch.nn.functional.pixel_unshuffle operands input@0=same
torch.nn.functional.poisson_nll_loss operands input@0=cpu_scalar target@1=cpu_scalar
torch.nn.functional.prelu operands input@0=same weight@1=same
torch.nn.functional.relu operands +elementwise input@0=same
torch.nn.functional.relu6 operands +elementwise input@0=same
torch.nn.functional.relu_ operands +elementwise input@0=same!
torch.nn.functional.rms_norm operands input@0=same weight@2=same
torch.nn.functional.rrelu operands +random +elementwise +mps input@0=same
torch.nn.functional.rrelu_ operands +generator +random input@0=same!
torch.nn.functional.scaled_dot_product_attention operands +random +devices query@0=same key@1=same value@2=same attn_mask@3=cpu_scalar
torch.nn.functional.scaled_grouped_mm operands mat_a@0=cpu_scalar mat_b@1=cpu_scalar scale_a@2=cpu_scalar[ scale_b@4=cpu_scalar[ bias@8=cpu_scalar offs@9=cpu_scalar
torch.nn.functional.scaled_mm operands mat_a@0=cpu_scalar mat_b@1=cpu_scalar scale_a@2=cpu_scalar[ scale_b@4=cpu_scalar[ bias@8=cpu_scalar
torch.nn.functional.selu operands +elementwise input@0=same
torch.nn.functional.selu_ operands +elementwise input@0=same!
torch.nn.functional.sigmoid operands +elementwise input@0=same
torch.nn.functional.silu operands +elementwise input@0=same
torch.nn.functional.smooth_l1_loss operands input@0=cpu_scalar target@1=cpu_scalar
torch.nn.functional.soft_margin_loss operands input@0=same target@1=cpu_scalar
torch.nn.functional.softmax operands input@0=same
torch.nn.functional.softmin operands input@0=same
torch.nn.functional.softplus operands +elementwise input@0=same
torch.nn.functional.softshrink operands +elementwise input@0=same
torch.nn.functional.softsign operands input@0=same
torch.nn.functional.tanh operands +elementwise input@0=same
torch.nn.functional.tanhshrink operands input@0=same
torch.nn.functional.threshold operands input@0=same
torch.nn.functional.threshold_ operands input@0=same!
torch.nn.functional.triplet_margin_loss operands anchor@0=cpu_scalar positive@1=cpu_scalar negative@2=cpu_scalar
torch.nn.functional.triplet_margin_with_distance_loss operands anchor@0=cpu_scalar positive@1=cpu_scalar negative@2=cpu_scalar
torch.nn.functional.unfold operands input@0=same
torch.nn.init.constant_ operands tensor@0=same!
torch.nn.init.dirac_ operands tensor@0=same!
torch.nn.init.eye_ operands tensor@0=same!
torch.nn.init.kaiming_normal_ operands +generator +random tensor@0=same!
torch.nn.init.kaiming_uniform_ operands +generator +random tensor@0=same!
torch.nn.init.normal_ operands +generator +random tensor@0=same!
torch.nn.init.ones_ operands tensor@0=same!
torch.nn.init.orthogonal_ operands +generator +random tensor@0=same!
torch.nn.init.sparse_ operands +generator +random tensor@0=same!
torch.nn.init.trunc_normal_ operands +generator +random tensor@0=same!
torch.nn.init.uniform_ operands +generator +random tensor@0=same!
torch.nn.init.xavier_normal_ operands +generator +random tensor@0=same!
torch.nn.init.xavier_uniform_ operands +generator +random tensor@0=same!
torch.nn.init.zeros_ operands tensor@0=same!
torch.nn.utils.rnn.invert_permutation operands permutation@0=same
torch.nn.utils.rnn.pack_padded_sequence operands input@0=same lengths@1=host?
torch.nn.utils.rnn.pack_sequence first sequences@0=any[
torch.nn.utils.rnn.pad_sequence first sequences@0=any[
torch.nn.utils.rnn.unpad_sequence operands padded_sequences@0=cpu_scalar lengths@1=cpu_scalar
torch.nonzero operands input@0=same
torch.nonzero_static operands input@0=same
torch.norm operands input@0=same
torch.norm_except_dim operands v@0=same
torch.normal operands +device +generator +random mean@0=same? std@1=same?
torch.not_equal operands input@0=cpu_scalar other@1=cpu_scalar?
torch.nuclear_norm operands input@0=same
torch.numel none input@0=same
torch.ones default +device
torch.ones_like operands +device input@0=same
torch.orgqr operands input@0=same input2@1=same
torch.ormqr operands +mps input@0=same input2@1=same input3@2=same
torch.outer operands input@0=same vec2@1=same
torch.pairwise_distance operands x1@0=cpu_scalar x2@1=cpu_scalar
torch.pca_lowrank operands A@0=same
torch.pdist operands input@0=same
torch.permute operands input@0=same
torch.permute_copy operands input@0=same
torch.pinverse operands input@0=same
torch.pixel_shuffle operands input@0=same
torch.pixel_unshuffle operands input@0=same
torch.poisson operands +generator +random input@0=same
torch.poisson_nll_loss operands input@0=cpu_scalar target@1=cpu_scalar
torch.polar operands abs@0=same angle@1=same
torch.polygamma operands +elementwise input@1=same
torch.positive operands +elementwise input@0=same
torch.pow operands +elementwise input@0=cpu_scalar? exponent@1=cpu_scalar?
torch.prelu operands input@0=same weight@1=same
torch.prod operands input@0=same
torch.promote_types none
torch.put operands input@0=same index@1=same source@2=same
torch.q_per_channel_axis none input@0=same
torch.q_per_channel_scales operands input@0=same
torch.q_per_channel_zero_points operands input@0=same
torch.q_scale none input@0=same
torch.q_zero_point none input@0=same
torch.qr operands input@0=same
torch.quantile operands +devices input@0=same q@1=same?
torch.quantize_per_channel operands input@0=same scales@1=same zero_points@2=same
torch.quantize_per_tensor operands input@0=same scale@1=same? zero_point@2=same?
torch.quantize_per_tensor_dynamic operands input@0=same
torch.quantized_batch_norm operands input@0=cpu_scalar weight@1=cpu_scalar bias@2=cpu_scalar mean@3=cpu_scalar var@4=cpu_scalar
torch.quantized_gru_cell operands input@0=cpu_scalar hx@1=cpu_scalar w_ih@2=cpu_scalar w_hh@3=cpu_scalar b_ih@4=cpu_scalar b_hh@5=cpu_scalar packed_ih@6=cpu_scalar packed_hh@7=cpu_scalar col_offsets_ih@8=cpu_scalar col_offsets_hh@9=cpu_scalar
torch.quantized_lstm_cell operands input@0=cpu_scalar hx@1=cpu_scalar[ w_ih@2=cpu_scalar w_hh@3=cpu_scalar b_ih@4=cpu_scalar b_hh@5=cpu_scalar packed_ih@6=cpu_scalar packed_hh@7=cpu_scalar col_offsets_ih@8=cpu_scalar col_offsets_hh@9=cpu_scalar
torch.quantized_max_pool1d operands input@0=same
torch.quantized_max_pool2d operands input@0=same
torch.quantized_max_pool3d operands input@0=same
torch.quantized_rnn_relu_cell operands input@0=cpu_scalar hx@1=cpu_scalar w_ih@2=cpu_scalar w_hh@3=cpu_scalar b_ih@4=cpu_scalar b_hh@5=cpu_scalar packed_ih@6=cpu_scalar packed_hh@7=cpu_scalar col_offsets_ih@8=cpu_scalar col_offsets_hh@9=cpu_scalar
torch.quantized_rnn_tanh_cell operands input@0=cpu_scalar hx@1=cpu_scalar w_ih@2=cpu_scalar w_hh@3=cpu_scalar b_ih@4=cpu_scalar b_hh@5=cpu_scalar packed_ih@6=cpu_scalar packed_hh@7=cpu_scalar col_offsets_ih@8=cpu_scalar col_offsets_hh@9=cpu_scalar
torch.rad2deg operands +elementwise input@0=same
torch.rad2deg_ operands +elementwise input@0=same!
torch.rand default +device +generator +random
torch.rand_like operands +device +generator +random input@0=same
torch.randint default +device +generator +random
torch.randint_like operands +device +generator +random +devices input@0=same high@1=cpu_scalar?
torch.randn default +device +generator +random
torch.randn_like operands +device +generator +random input@0=same
torch.random.get_rng_state host
torch.random.set_rng_state none new_state@0=host
torch.randperm default +device +generator +random
torch.range default +device
torch.ravel operands input@0=same
torch.real operands input@0=same
torch.reciprocal operands +elementwise input@0=same
torch.reciprocal_ operands +elementwise input@0=same!
torch.relu operands +elementwise input@0=same
torch.relu_ operands +elementwise input@0=same!
torch.remainder operands +elementwise input@0=cpu_scalar? other@1=cpu_scalar?
torch.renorm operands input@0=same
torch.repeat_interleave operands input@0=same repeats@1=same?
torch.reshape operands input@0=same
torch.resize_as_ operands input@0=same! the_template@1=any
torch.resize_as_sparse_ operands input@0=same! the_template@1=cpu_scalar
torch.resolve_conj operands input@0=same
torch.resolve_neg operands input@0=same
torch.result_type none tensor@0=any? other@1=any?
torch.rms_norm operands input@0=same weight@2=same
torch.rnn_relu operands +random input@0=same hx@1=same[ params@2=same[
torch.rnn_relu_cell operands input@0=cpu_scalar hx@1=cpu_scalar w_ih@2=cpu_scalar w_hh@3=cpu_scalar b_ih@4=cpu_scalar b_hh@5=cpu_scalar
torch.rnn_tanh operands +random input@0=same hx@1=same[ params@2=same[
torch.rnn_tanh_cell operands input@0=cpu_scalar hx@1=cpu_scalar w_ih@2=cpu_scalar w_hh@3=cpu_scalar b_ih@4=cpu_scalar b_hh@5=cpu_scalar
torch.roll operands input@0=same
torch.rot90 operands input@0=same
torch.round operands +elementwise input@0=same
torch.round_ operands +elementwise input@0=same!
torch.row_indices_copy operands input@0=same
torch.row_stack operands tensors@0=same[
torch.rrelu operands +generator +random +elementwise input@0=same
torch.rrelu_ operands +generator +random input@0=same!
torch.rsqrt operands +elementwise input@0=same
torch.rsqrt_ operands +elementwise input@0=same!
torch.rsub operands input@0=cpu_scalar other@1=cpu_scalar?
torch.scalar_tensor default +device
torch.scatter operands input@0=same index@2=same src@3=same?
torch.scatter_add operands input@0=same index@2=same src@3=same
torch.scatter_reduce operands input@0=same index@2=same src@3=same
torch.searchsorted operands sorted_sequence@0=same input@1=same? sorter=same
torch.segment_reduce operands data@0=same lengths=same indices=same offsets=same
torch.select operands input@0=same
torch.select_copy operands input@0=same
torch.select_scatter operands input@0=same src@1=any
torch.selu operands +elementwise input@0=same
torch.selu_ operands +elementwise input@0=same!
torch.set_rng_state none new_state@0=host
torch.sgn operands +elementwise input@0=same
torch.sigmoid operands +elementwise input@0=same
torch.sigmoid_ operands +elementwise input@0=same!
torch.sign operands +elementwise input@0=same
torch.signal.windows.bartlett default +device
torch.signal.windows.blackman default +device
torch.signal.windows.cosine default +device
torch.signal.windows.exponential default +device
torch.signal.windows.gaussian default +device
torch.signal.windows.general_cosine default +device
torch.signal.windows.general_hamming default +device
torch.signal.windows.hamming default +device
torch.signal.windows.hann default +device
torch.signal.windows.kaiser default +device
torch.signal.windows.nuttall default +device
torch.signbit operands +elementwise input@0=same
torch.sin operands +elementwise input@0=same
torch.sin_ operands +elementwise input@0=same!
torch.sinc operands +elementwise input@0=same
torch.sinc_ operands +elementwise input@0=same!
torch.sinh operands +elementwise input@0=same
torch.sinh_ operands +elementwise input@0=same!
torch.slice_copy operands input@0=same
torch.slice_inverse operands input@0=cpu_scalar src@1=cpu_scalar
torch.slice_scatter operands input@0=same src@1=any
torch.slogdet operands input@0=same
torch.smm operands input@0=cpu_scalar mat2@1=cpu_scalar
torch.softmax operands input@0=same
torch.solve operands input@0=cpu_scalar A@1=cpu_scalar
torch.sort operands input@0=same
torch.sparse.addmm operands input@0=cpu_scalar mat1@1=cpu_scalar mat2@2=cpu_scalar
torch.sparse.log_softmax operands input@0=same
torch.sparse.mm operands sparse@0=cpu_scalar dense@1=cpu_scalar
torch.sparse.sampled_addmm operands input@0=cpu_scalar mat1@1=cpu_scalar mat2@2=cpu_scalar
torch.sparse.softmax operands input@0=same
torch.sparse.spdiags operands diagonals@0=cpu_scalar offsets@1=cpu_scalar
torch.sparse.spsolve operands A@0=cpu_scalar B@1=cpu_scalar
torch.sparse.sum operands input@0=same
torch.sparse.to_sparse_semi_structured operands original_tensor@0=same
torch.sparse_bsc_tensor operands +device ccol_indices@0=same? row_indices@1=same? values@2=same?
torch.sparse_bsr_tensor operands +device crow_indices@0=same? col_indices@1=same? values@2=same?
torch.sparse_compressed_tensor operands +device compressed_indices@0=same? plain_indices@1=same? values@2=same?
torch.sparse_coo_tensor operands +device indices@0=same? values@1=same?
torch.sparse_csc_tensor operands +device ccol_indices@0=same? row_indices@1=same? values@2=same?
torch.sparse_csr_tensor operands +device crow_indices@0=same? col_indices@1=same? values@2=same?
torch.special.airy_ai operands +elementwise +mps x@0=same
torch.special.bessel_j0 operands +elementwise input@0=same
torch.special.bessel_j1 operands +elementwise input@0=same
torch.special.bessel_y0 operands +elementwise input@0=same
torch.special.bessel_y1 operands +elementwise input@0=same
torch.special.chebyshev_polynomial_t operands +elementwise x@0=cpu_scalar? n@1=cpu_scalar?
torch.special.chebyshev_polynomial_u operands +elementwise x@0=cpu_scalar? n@1=cpu_scalar?
torch.special.chebyshev_polynomial_v operands +elementwise x@0=cpu_scalar? n@1=cpu_scalar?
torch.special.chebyshev_polynomial_w operands +elementwise x@0=cpu_scalar? n@1=cpu_scalar?
torch.special.digamma operands input@0=same
torch.special.entr operands +elementwise input@0=same
torch.special.erf operands input@0=same
torch.special.erfc operands input@0=same
torch.special.erfcx operands +elementwise input@0=same
torch.special.erfinv operands input@0=same
torch.special.exp2 operands input@0=same
torch.special.expit operands input@0=same
torch.special.expm1 operands input@0=same
torch.special.gammainc operands input@0=same other@1=same
torch.special.gammaincc operands input@0=same other@1=same
torch.special.gammaln operands input@0=same
torch.special.hermite_polynomial_h operands +elementwise x@0=cpu_scalar? n@1=cpu_scalar?
torch.special.hermite_polynomial_he operands +elementwise x@0=cpu_scalar? n@1=cpu_scalar?
torch.special.i0 operands input@0=same
torch.special.i0e operands +elementwise input@0=same
torch.special.i1 operands +elementwise input@0=same
torch.special.i1e operands +elementwise input@0=same
torch.special.laguerre_polynomial_l operands +elementwise x@0=cpu_scalar? n@1=cpu_scalar?
torch.special.legendre_polynomial_p operands +elementwise x@0=cpu_scalar? n@1=cpu_scalar?
torch.special.log1p operands input@0=same
torch.special.log_ndtr operands +elementwise +mps input@0=same
torch.special.log_softmax operands input@0=same
torch.special.logit operands input@0=same
torch.special.logsumexp operands input@0=same
torch.special.modified_bessel_i0 operands +elementwise input@0=same
torch.special.modified_bessel_i1 operands +elementwise input@0=same
torch.special.modified_bessel_k0 operands +elementwise input@0=same
torch.special.modified_bessel_k1 operands +elementwise input@0=same
torch.special.multigammaln operands input@0=same
torch.special.ndtr operands input@0=same
torch.special.ndtri operands +elementwise +mps input@0=same
torch.special.polygamma operands input@1=same
torch.special.psi operands input@0=same
torch.special.round operands input@0=same
torch.special.scaled_modified_bessel_k0 operands +elementwise x@0=same
torch.special.scaled_modified_bessel_k1 operands +elementwise x@0=same
torch.special.shifted_chebyshev_polynomial_t operands +elementwise x@0=cpu_scalar? n@1=cpu_scalar?
torch.special.shifted_chebyshev_polynomial_u operands +elementwise x@0=cpu_scalar? n@1=cpu_scalar?
torch.special.shifted_chebyshev_polynomial_v operands +elementwise x@0=cpu_scalar? n@1=cpu_scalar?
torch.special.shifted_chebyshev_polynomial_w operands +elementwise x@0=cpu_scalar? n@1=cpu_scalar?
torch.special.sinc operands input@0=same
torch.special.softmax operands input@0=same
torch.special.spherical_bessel_j0 operands +elementwise x@0=same
torch.special.xlog1py operands +elementwise input@0=cpu_scalar? other@1=cpu_scalar?
torch.special.xlogy operands input@0=cpu_scalar? other@1=cpu_scalar?
torch.special.zeta operands +elementwise input@0=cpu_scalar? other@1=cpu_scalar?
torch.split operands tensor@0=same
torch.split_copy operands input@0=same
torch.split_with_sizes operands input@0=same
torch.split_with_sizes_copy operands input@0=same
torch.sqrt operands +elementwise input@0=same
torch.sqrt_ operands +elementwise input@0=same!
torch.square operands +elementwise input@0=same
torch.square_ operands +elementwise input@0=same!
torch.squeeze operands input@0=same
torch.squeeze_copy operands input@0=same
torch.sspaddmm operands input@0=same mat1@1=same mat2@2=same
torch.stack operands tensors@0=same[
torch.std operands input@0=same
torch.std_mean operands input@0=same
torch.stft operands +devices input@0=same window@4=same
torch.sub operands +elementwise input@0=cpu_scalar? other@1=cpu_scalar?
torch.subtract operands input@0=cpu_scalar? other@1=cpu_scalar?
torch.sum operands input@0=same
torch.svd operands input@0=same
torch.svd_lowrank operands A@0=cpu_scalar M@3=cpu_scalar
torch.swapaxes operands input@0=same
torch.swapdims operands input@0=same
torch.sym_constrain_range none
torch.sym_constrain_range_for_size none
torch.symeig operands input@0=same
torch.t operands input@0=same
torch.t_copy operands input@0=same
torch.take operands +mps input@0=same index@1=same
torch.take_along_dim operands input@0=same indices@1=same
torch.tan operands +elementwise input@0=same
torch.tan_ operands +elementwise input@0=same!
torch.tanh operands +elementwise input@0=same
torch.tanh_ operands +elementwise input@0=same!
torch.tensor operands +device data@0=same?
torch.tensor_split operands input@0=same tensor_indices_or_sections@1=host?
torch.tensordot operands a@0=same b@1=same
torch.threshold operands +elementwise input@0=same
torch.threshold_ operands input@0=same!
torch.tile operands input@0=same
torch.topk operands input@0=same
torch.trace operands input@0=same
torch.transpose operands input@0=same
torch.transpose_copy operands input@0=same
torch.trapezoid operands y@0=same x@1=same
torch.trapz operands y@0=same x@1=same
torch.triangular_solve operands input@0=same A@1=same
torch.tril operands input@0=same
torch.tril_indices default +device
torch.triplet_margin_loss operands anchor@0=cpu_scalar positive@1=cpu_scalar negative@2=cpu_scalar
torch.triu operands input@0=same
torch.triu_indices default +device
torch.true_divide operands input@0=cpu_scalar? other@1=cpu_scalar?
torch.trunc operands +elementwise input@0=same
torch.trunc_ operands +elementwise input@0=same!
torch.unbind operands input@0=same
torch.unbind_copy operands input@0=same
torch.unflatten operands input@0=same
torch.unfold_copy operands input@0=same
torch.unique operands input@0=same
torch.unique_consecutive operands input@0=same
torch.unravel_index operands indices@0=same
torch.unsafe_chunk operands input@0=same
torch.unsafe_split operands input@0=same
torch.unsafe_split_with_sizes operands input@0=same
torch.unsqueeze operands input@0=same
torch.unsqueeze_copy operands input@0=same
torch.values_copy operands input@0=same
torch.vander operands x@0=same
torch.var operands input@0=same
torch.var_mean operands input@0=same
torch.vdot operands input@0=same other@1=same
torch.view_as_complex operands input@0=same
torch.view_as_complex_copy operands input@0=same
torch.view_as_real operands input@0=same
torch.view_as_real_copy operands input@0=same
torch.view_copy operands input@0=same
torch.vsplit operands input@0=same
torch.vstack operands tensors@0=same[
torch.where operands condition@0=scalar input@1=scalar? other@2=scalar?
torch.xlogy operands +elementwise input@0=cpu_scalar? other@1=cpu_scalar?
torch.xlogy_ operands input@0=same! other@1=cpu_scalar?
torch.zero_ operands input@0=same!
torch.zeros default +device
torch.zeros_like operands +device input@0=same
"""
