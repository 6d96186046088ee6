//! The Python forms of kernels, estimators, samples, pairs and terms.

use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::error::Result;
use crate::kernels::sums::Margins;
use crate::kernels::{Kernel, Metric, Rescaling, RowPairs};
use crate::mmd::by_column::Grouped;
use crate::mmd::estimate::Estimator;
use crate::mmd::resampling::Square;
use crate::mmd::{Sample, Term};
use crate::python::arrays::{Readable, RowArrays, into_named_tuple};
use crate::refuse;
use crate::rows::Rows;
use crate::runtime::Job;

pub type Floats<'py> = Readable<'py, f64>;

impl FromPyObject<'_, '_> for Kernel {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let (name, sigma, width): (String, f64, i64) = object.extract()?;
        let by_column = |metric| Self::ByColumn {
            metric,
            factor: sigma.recip(),
        };
        Ok(match name.as_str() {
            "gaussian" => Self::Gaussian { sigma },
            "laplacian" => Self::Laplacian { sigma },
            "linear" => Self::Linear,
            "energy" => Self::Energy,
            "gaussian_tv" => Self::GaussianTv { sigma },
            "gaussian_emd" => Self::GaussianEmd { sigma, width },
            "energy_emd" => by_column(Metric::EarthMover { width }),
            "energy_tv" => by_column(Metric::Manhattan),
            "energy_shares" => by_column(Metric::Rescaled(Rescaling::Shares)),
            "energy_log" => by_column(Metric::Rescaled(Rescaling::Log)),
            "given" => Self::Given,
            _ => refuse!("unknown kernel {name}"),
        })
    }
}

impl FromPyObject<'_, '_> for Estimator {
    type Error = PyErr;

    /// The paired and linear-time estimators share the unbiased one's mean.
    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(match object.extract::<String>()?.as_str() {
            "biased" => Self::Biased,
            "unbiased" | "paired" | "linear" => Self::Unbiased,
            name => refuse!("unknown estimator {name}"),
        })
    }
}

#[derive(FromPyObject)]
pub struct SampleArrays<'py>(RowArrays<'py>, Floats<'py>);

impl SampleArrays<'_> {
    pub fn view(&self) -> PyResult<Sample<'_>> {
        let (rows, weights) = (self.0.view()?, self.1.as_slice()?);
        Ok(Sample { rows, weights })
    }
}

#[derive(FromPyObject)]
pub struct GroupedArrays<'py>(RowArrays<'py>, Readable<'py, i64>, Floats<'py>);

impl GroupedArrays<'_> {
    pub fn view(&self) -> PyResult<Grouped<'_>> {
        Ok(Grouped {
            rows: self.0.view()?,
            distinct: self.1.as_slice()?,
            weights: self.2.as_slice()?,
        })
    }
}

/// Rows against rows or, with `None`, against themselves; or a matrix and whether it is the latter.
#[derive(FromPyObject)]
pub enum PairArrays<'py> {
    Rows(RowArrays<'py>, Option<RowArrays<'py>>),
    Matrix(PyReadonlyArray2<'py, f64>, bool),
}

/// [`PairArrays`] without Python objects, to be laid out once the GIL is released.
pub enum PairView<'a> {
    Rows(Rows<'a>, Option<Rows<'a>>),
    Matrix(&'a [f64], (usize, usize), bool),
}

impl PairArrays<'_> {
    pub fn view(&self) -> PyResult<PairView<'_>> {
        Ok(match self {
            Self::Rows(a, b) => {
                PairView::Rows(a.view()?, b.as_ref().map(RowArrays::view).transpose()?)
            }
            Self::Matrix(matrix, triangle) => {
                let shape = (matrix.shape()[0], matrix.shape()[1]);
                PairView::Matrix(matrix.as_slice()?, shape, *triangle)
            }
        })
    }
}

impl<'a> PairView<'a> {
    pub fn pairs(&self, metric: Metric, job: &Job) -> Result<RowPairs<'a>> {
        Ok(match *self {
            Self::Rows(a, Some(b)) => RowPairs::across(a, b, metric, job)?,
            Self::Rows(a, None) => RowPairs::within(a, metric, job)?,
            Self::Matrix(values, shape, triangle) => RowPairs::given(values, shape, triangle),
        })
    }

    pub fn square(&self, metric: Metric, job: &Job) -> Result<Square<'a>> {
        let diagonal = match *self {
            Self::Rows(..) => None,
            Self::Matrix(values, (_, width), _) => {
                Some(values.iter().step_by(width + 1).copied().collect())
            }
        };
        Ok(Square {
            pairs: self.pairs(metric, job)?,
            diagonal,
        })
    }
}

/// A copy of the array in the field `name`.
fn floats(object: &Bound<'_, PyAny>, name: &Bound<'_, PyString>) -> PyResult<Vec<f64>> {
    let array: Floats = object.getattr(name)?.extract()?;
    Ok(array.as_slice()?.to_vec())
}

impl FromPyObject<'_, '_> for Margins {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let py = object.py();
        Ok(Self {
            rows: floats(&object, intern!(py, "rows"))?,
            columns: floats(&object, intern!(py, "columns"))?,
            squares: object.getattr(intern!(py, "squares"))?.extract()?,
        })
    }
}

into_named_tuple!(Margins => "Margins", arrays: [rows, columns], numbers: [squares]);

impl FromPyObject<'_, '_> for Term {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let py = object.py();
        Ok(Self {
            mean: object.getattr(intern!(py, "mean"))?.extract()?,
            row_means: floats(&object, intern!(py, "row_means"))?,
            column_means: floats(&object, intern!(py, "column_means"))?,
            residual: object.getattr(intern!(py, "residual"))?.extract()?,
            pairs: object.getattr(intern!(py, "pairs"))?.extract()?,
            diagonal: object.getattr(intern!(py, "diagonal"))?.extract()?,
        })
    }
}

into_named_tuple!(
    Term => "Term",
    arrays: [row_means, column_means],
    numbers: [mean, residual, pairs, diagonal]
);
