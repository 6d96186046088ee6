//! Thin bindings: the private module `graphgauge._core`, with one submodule for each area.

mod arrays;
mod classifier;
mod descriptors;
mod features;
mod gateway;
mod graphs;
mod links;
mod memory;
mod mmd;
mod molecules;
mod statistics;
mod structure;

use pyo3::prelude::*;

type Register = fn(&Bound<'_, PyModule>) -> PyResult<()>;

// networkx graphs are read through borrowed pointers, which only the GIL keeps valid.
#[pymodule(gil_used = true)]
fn _core(core: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = core.py();
    core.add("__version__", env!("CARGO_PKG_VERSION"))?;
    let areas: [(&str, Register); 10] = [
        ("classifier", classifier::register),
        ("descriptors", descriptors::register),
        ("features", features::register),
        ("graphs", graphs::register),
        ("links", links::register),
        ("mmd", mmd::register),
        ("molecules", molecules::register),
        ("runtime", gateway::register),
        ("statistics", statistics::register),
        ("structure", structure::register),
    ];
    let importable = py.import("sys")?.getattr("modules")?;
    for (name, register) in areas {
        let path = format!("graphgauge._core.{name}");
        let module = PyModule::new(py, &path)?;
        register(&module)?;
        importable.set_item(path, &module)?;
        core.setattr(name, module)?;
    }
    Ok(())
}
