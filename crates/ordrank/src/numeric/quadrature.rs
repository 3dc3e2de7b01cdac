//! Gauss–Hermite quadrature.

/// The nodes z and the weights w for which Σ w g(z) is the mean of g under the standard normal distribution, exactly
/// so for a polynomial of a degree below twice the odd `count`.
pub(crate) fn gauss_hermite(count: usize) -> Vec<[f64; 2]> {
    // Less than the distance between two nodes, up to a few hundred of them.
    const STEP: f64 = 0.1;
    let roots: Vec<f64> = (0..=count).map(|degree| (degree as f64).sqrt()).collect();
    // The orthonormal polynomials of the degrees `count` and one less.
    let hermite = |z: f64| {
        roots.windows(2).fold([1.0, 0.0], |[last, before], root| [(z * last - root[0] * before) / root[1], last])
    };
    let refine = |z: f64, _| {
        let [value, before] = hermite(z);
        z - value / (roots[count] * before)
    };
    let starts = (1..).map(|step| f64::from(step) * STEP).take_while(|&z| z < 2.0 * roots[count]);
    let crossings = starts.filter(|&z| (hermite(z)[0] > 0.0) != (hermite(z + STEP)[0] > 0.0));
    let positive = crossings.map(|z| (0..6).fold(z + STEP / 2.0, refine));
    let nodes = positive.flat_map(|z| [-z, z]).chain([0.0]);
    nodes.map(|z| [z, 1.0 / (count as f64 * hermite(z)[1].powi(2))]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rules_give_the_moments_of_the_normal_distribution() {
        for count in [5, 15, 31, 63, 127] {
            let rule = gauss_hermite(count);
            assert_eq!(rule.len(), count);
            for (power, moment) in [(0, 1.0), (2, 1.0), (4, 3.0), (8, 105.0)] {
                let found: f64 = rule.iter().map(|[z, weight]| weight * z.powi(power)).sum();
                assert!((found / moment - 1.0).abs() < 1e-11, "{count} nodes, power {power}: {found}");
            }
        }
    }
}
