//! Products of dense matrices, as a safe face on `matrixmultiply`.

/// A borrowed matrix, which may be read transposed.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a, T = f32> {
    values: &'a [T],
    shape: [usize; 2],
    strides: [usize; 2],
}

impl<'a, T> Matrix<'a, T> {
    pub fn new(values: &'a [T], rows: usize, columns: usize) -> Self {
        assert_eq!(values.len(), rows * columns);
        Self { values, shape: [rows, columns], strides: [columns, 1] }
    }

    pub fn transposed(self) -> Self {
        Self { shape: [self.shape[1], self.shape[0]], strides: [self.strides[1], self.strides[0]], ..self }
    }
}

type Product<T> =
    unsafe fn(usize, usize, usize, T, *const T, isize, isize, *const T, isize, isize, T, *mut T, isize, isize);

/// A number of which matrices can be multiplied.
pub(crate) trait Element: Copy + From<f32> {
    const PRODUCT: Product<Self>;
}

impl Element for f32 {
    const PRODUCT: Product<Self> = matrixmultiply::sgemm;
}

impl Element for f64 {
    const PRODUCT: Product<Self> = matrixmultiply::dgemm;
}

/// Sets `out` to the product of `a` and `b`.
pub(crate) fn multiply<T: Element>(a: Matrix<'_, T>, b: Matrix<'_, T>, out: &mut Vec<T>) {
    out.resize(a.shape[0] * b.shape[1], T::from(0.0));
    product(a, b, T::from(0.0), out);
}

/// Adds the product of `a` and `b` to `sums`.
pub(crate) fn add_product<T: Element>(a: Matrix<'_, T>, b: Matrix<'_, T>, sums: &mut [T]) {
    product(a, b, T::from(1.0), sums);
}

/// Sets `out` to `kept` times itself, plus the product.
fn product<T: Element>(a: Matrix<'_, T>, b: Matrix<'_, T>, kept: T, out: &mut [T]) {
    let ([rows, inner], columns, one) = (a.shape, b.shape[1], T::from(1.0));
    assert!(inner == b.shape[0] && out.len() == rows * columns);
    let ([a_row, a_column], [b_row, b_column]) = (a.strides.map(|s| s as isize), b.strides.map(|s| s as isize));
    let (a, b, c) = (a.values.as_ptr(), b.values.as_ptr(), out.as_mut_ptr());
    // SAFETY: `Matrix::new` has checked that each input holds its shape, and the size of `out` is checked above.
    unsafe {
        T::PRODUCT(rows, inner, columns, one, a, a_row, a_column, b, b_row, b_column, kept, c, columns as isize, 1);
    }
}
