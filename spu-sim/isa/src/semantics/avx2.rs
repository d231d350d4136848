//! [`Simd`] for x86-64 hosts with AVX2.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::Simd;
use super::single::{DIFFERS, EXPONENT, OVERFLOW, REBIAS, SIGN, UNDERFLOW};
use crate::Quad;

/// Proof that the host has AVX2. Code that uses it is fast only when inlined into a function
/// compiled for AVX2.
#[derive(Clone, Copy, Debug)]
pub struct Avx2(());

impl Avx2 {
    /// Asks the host.
    pub fn detect() -> Option<Avx2> {
        is_x86_feature_detected!("avx2").then_some(Avx2(()))
    }

    /// The proof, for a function that is itself compiled for AVX2.
    ///
    /// # Safety
    /// The host must have AVX2.
    #[target_feature(enable = "avx2")]
    #[inline]
    pub fn assume() -> Avx2 {
        Avx2(())
    }

    /// Lane `i` takes lane `i + offset` of `value` if that is in 0..16, else zero.
    #[inline(always)]
    fn slide(self, value: Quad, offset: i32) -> Quad {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let picks = _mm_add_epi8(cast(ASCENDING), _mm_set1_epi8(offset as i8));
            // Saturating sets the top bit, which `pshufb` reads as zero, on all but 0..16.
            cast(_mm_shuffle_epi8(cast(value), _mm_adds_epu8(picks, _mm_set1_epi8(0x70))))
        }
    }
}

const ASCENDING: [u8; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
const DESCENDING: [u8; 16] = [15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0];

impl Simd for Avx2 {
    #[inline(always)]
    fn load(self, bytes: &[u8; 16]) -> Quad {
        // SAFETY: `self` proves AVX2.
        cast(unsafe { _mm_shuffle_epi8(cast(*bytes), cast(DESCENDING)) })
    }

    #[inline(always)]
    fn store(self, value: Quad) -> [u8; 16] {
        cast(self.load(&cast(value)))
    }

    #[inline(always)]
    fn shuffle(self, a: Quad, b: Quad, control: Quad) -> Quad {
        const CONSTANTS: [u8; 16] = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF, 0x80, 0x80];
        let control: __m128i = cast(control);
        // SAFETY: `self` proves AVX2.
        unsafe {
            let picks = _mm_xor_si128(control, _mm_set1_epi8(15));
            let (left, right) =
                (_mm_shuffle_epi8(cast(a), picks), _mm_shuffle_epi8(cast(b), picks));
            let picked = _mm_blendv_epi8(left, right, _mm_slli_epi16::<3>(control));
            let kinds = _mm_and_si128(_mm_srli_epi16::<4>(control), _mm_set1_epi8(15));
            cast(_mm_or_si128(picked, _mm_shuffle_epi8(cast(CONSTANTS), kinds)))
        }
    }

    #[inline(always)]
    fn rotate_bytes(self, value: Quad, count: u32) -> Quad {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let picks = _mm_sub_epi8(cast(ASCENDING), _mm_set1_epi8(count as i8));
            cast(_mm_shuffle_epi8(cast(value), _mm_and_si128(picks, _mm_set1_epi8(15))))
        }
    }

    #[inline(always)]
    fn shift_bytes_left(self, value: Quad, count: u32) -> Quad {
        self.slide(value, -(count as i32 & 31))
    }

    #[inline(always)]
    fn shift_bytes_right(self, value: Quad, count: u32) -> Quad {
        self.slide(value, count as i32 & 31)
    }

    /// A product of singles is exact as a double, and cutting the sum's low bits off truncates it, unless
    /// the sum was rounded to a value that has none. With no operand between 0 and 2^-40 nothing can
    /// underflow, and with a result below 2^42 nothing has overflowed.
    #[inline(always)]
    fn ordinary_multiply_add(self, a: Quad, b: Option<Quad>, c: Option<Quad>) -> Option<Quad> {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let mut least = splat(u32::MAX);
            let mut value = self.convert(a, &mut least);
            if let Some(b) = b {
                value = _mm256_mul_pd(value, self.convert(b, &mut least));
            }
            let mut exact = cast([u64::MAX; 4]);
            if let Some(c) = c {
                let product = value;
                let c = self.convert(c, &mut least);
                value = _mm256_add_pd(product, c);
                exact = _mm256_and_pd(
                    _mm256_cmp_pd::<_CMP_EQ_OQ>(_mm256_sub_pd(value, product), c),
                    _mm256_cmp_pd::<_CMP_EQ_OQ>(_mm256_sub_pd(value, c), product),
                );
            }
            let bits: __m256i = cast(value);
            let truncated = _mm256_and_si256(bits, _mm256_set1_epi64x(-1 << 29));
            let is_whole = _mm256_cmpeq_epi64(truncated, bits);
            // Adding 0 makes a negative zero positive.
            let result: __m128i =
                cast(_mm_add_ps(_mm256_cvtpd_ps(cast(truncated)), _mm_setzero_ps()));
            let headroom = _mm_xor_si128(_mm_add_epi32(result, result), splat(u32::MAX));
            let short = _mm_subs_epu8(splat((127 - 40) << 24), _mm_min_epu32(least, headroom));
            let is_sure = _mm256_testc_pd(exact, cast(is_whole)) & _mm_testz_si128(short, short);
            (is_sure != 0).then_some(cast(result))
        }
    }

    /// The steps of `single::multiply_add`, four lanes at once and without a branch.
    #[inline(always)]
    fn multiply_add(self, a: Quad, b: Option<Quad>, c: Option<Quad>) -> (Quad, Quad) {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let mut unusual = _mm_setzero_si128();
            let mut value = self.widen(a, &mut unusual);
            if let Some(b) = b {
                value = _mm256_mul_pd(value, self.widen(b, &mut unusual));
            }
            if let Some(c) = c {
                value = self.truncated_sum(value, self.widen(c, &mut unusual));
            }
            self.narrow(value, unusual)
        }
    }
}

impl Avx2 {
    /// Four singles as IEEE reads them. Each that is not 0 lowers the top byte of its lane of
    /// `least` to its exponent, or one less.
    #[inline(always)]
    fn convert(self, singles: Quad, least: &mut __m128i) -> __m256d {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let doubled = _mm_add_epi32(cast(singles), cast(singles));
            *least = _mm_min_epu32(*least, _mm_sub_epi32(doubled, splat(1)));
            _mm256_cvtps_pd(cast(singles))
        }
    }

    /// Four singles as doubles. Lanes that IEEE reads otherwise become non-zero in `unusual`.
    #[inline(always)]
    fn widen(self, singles: Quad, unusual: &mut __m128i) -> __m256d {
        let singles: __m128i = cast(singles);
        // SAFETY: `self` proves AVX2.
        unsafe {
            let exponent = _mm_and_si128(singles, splat(EXPONENT));
            let zero = _mm_cmpeq_epi32(exponent, _mm_setzero_si128());
            let denormal = _mm_and_si128(zero, _mm_add_epi32(singles, singles));
            let extended = _mm_cmpeq_epi32(exponent, splat(EXPONENT));
            *unusual = _mm_or_si128(*unusual, _mm_or_si128(denormal, extended));
            let wide = _mm256_cvtepi32_epi64(_mm_andnot_si128(zero, singles));
            let not_sign_copies = _mm256_set1_epi64x(!(7 << 60));
            let unbiased = _mm256_and_si256(_mm256_slli_epi64::<29>(wide), not_sign_copies);
            let scale = f64::from_bits(u64::from(1023 + REBIAS) << 52);
            _mm256_mul_pd(cast(unbiased), _mm256_set1_pd(scale))
        }
    }

    #[inline(always)]
    fn truncated_sum(self, x: __m256d, y: __m256d) -> __m256d {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let sum = _mm256_add_pd(x, y);
            let y_part = _mm256_sub_pd(sum, x);
            let x_error = _mm256_sub_pd(x, _mm256_sub_pd(sum, y_part));
            let error = _mm256_add_pd(x_error, _mm256_sub_pd(y, y_part));
            let away = _mm256_cmp_pd::<_CMP_LT_OQ>(_mm256_mul_pd(error, sum), _mm256_setzero_pd());
            cast(_mm256_add_epi64(cast(sum), cast(away)))
        }
    }

    #[inline(always)]
    fn narrow(self, value: __m256d, unusual: __m128i) -> (Quad, Quad) {
        let bits: __m256i = cast(value);
        // SAFETY: `self` proves AVX2.
        unsafe {
            let halves = _mm256_blend_epi32::<0xAA>(_mm256_srli_epi64::<29>(bits), bits);
            let order = _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7);
            let [middle, high]: [__m128i; 2] = cast(_mm256_permutevar8x32_epi32(halves, order));
            let size = _mm_andnot_si128(splat(SIGN), high);
            let nonzero = _mm_cmpgt_epi32(size, _mm_setzero_si128());
            let normal = _mm_cmpgt_epi32(size, splat(((REBIAS + 1) << 20) - 1));
            let extended = _mm_cmpgt_epi32(size, splat(((REBIAS + 255) << 20) - 1));
            let overflow = _mm_cmpgt_epi32(size, splat(((REBIAS + 256) << 20) - 1));
            let underflow = _mm_andnot_si128(normal, nonzero);

            let magnitude = _mm_or_si128(_mm_sub_epi32(middle, splat(REBIAS << 23)), overflow);
            let sign = _mm_and_si128(high, splat(SIGN));
            let result = _mm_or_si128(_mm_andnot_si128(splat(SIGN), magnitude), sign);

            let differs = _mm_min_epu32(_mm_or_si128(unusual, extended), splat(DIFFERS));
            let flags = _mm_or_si128(
                _mm_and_si128(overflow, splat(OVERFLOW)),
                _mm_and_si128(underflow, splat(UNDERFLOW | DIFFERS)),
            );
            (cast(_mm_and_si128(result, normal)), cast(_mm_or_si128(flags, differs)))
        }
    }
}

#[inline(always)]
fn splat(word: u32) -> __m128i {
    cast([word; 4])
}
