//! `crun setup`: installs the sidecar, compiles the contract's circuits, and checks that they
//! give the keys which the contract ships.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use crun_core::{Fault, Result, interrupt};
use serde_json::Value;
use tempfile::TempDir;

use super::home::{Home, SEAL, failed_on, seal_of};
use super::{CIRCUITS, node, reference_string};
use crate::{CONTRACT, CONTRACT_VERSION};

/// Builds in a folder beside the target, so that a failure leaves an earlier prover as it was.
pub fn set_up(say: &mut dyn FnMut(&str)) -> Result<()> {
    let home = Home::locate()?;
    let given = env::var_os("CRUN_CRS_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let given =
        given.map(|folder| reference_string::read(&folder)).transpose().map_err(|fault| {
            fault.help(
                "point CRUN_CRS_DIR at a folder with bn254_g1.dat and bn254_g2.dat, or unset it",
            )
        })?;
    // An earlier installation spares the download.
    let given = given.or_else(|| reference_string::read(&home.path()).ok());
    node::require_supported()?;

    fs::create_dir_all(&home.cache).map_err(failed_on(&home.cache))?;
    let staging =
        TempDir::with_prefix_in(".setup-", &home.cache).map_err(failed_on(&home.cache))?;
    let folder = staging.path();
    crun_prover::FILES.iter().try_for_each(|(name, content)| write(folder, name, content))?;

    say("installing the prover's packages with npm");
    run(folder, "npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund"])?;
    match given {
        Some(files) => files.iter().try_for_each(|(name, bytes)| write(folder, name, bytes))?,
        None => {
            say("downloading the reference string");
            run(folder, "node", ["download.mjs", &reference_string::POINTS.to_string()])
                .and_then(|_| reference_string::read(folder))
                .map_err(|fault| fault.help("without a network, name a copy in CRUN_CRS_DIR"))?;
        }
    }

    say(&format!("compiling the circuits of {CONTRACT} {CONTRACT_VERSION}"));
    let circuits = find_circuits()?;
    let names = CIRCUITS.map(|(_, name)| name);
    run(folder, "node", ["compile.mjs", &circuits].into_iter().chain(names))?;
    names.iter().try_for_each(|name| require_shipped_key(folder, Path::new(&circuits), name))?;
    say("the keys that they give are the ones that the contract ships");

    write(folder, SEAL, seal_of(folder)?.0)?;
    let target = home.path();
    // If this fails, so does the renaming.
    let _ = fs::remove_dir_all(&target);
    fs::rename(folder, &target).map_err(failed_on(&target))?;
    say(&format!("the Stellar prover is in {}", target.display()));
    Ok(())
}

fn write(folder: &Path, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
    let path = folder.join(name);
    fs::write(&path, content).map_err(failed_on(&path))
}

fn require_shipped_key(folder: &Path, circuits: &Path, name: &str) -> Result<()> {
    let read = |path: PathBuf| fs::read(&path).map_err(failed_on(&path));
    let shipped = read(circuits.join(format!("vks/{name}.vk.bin")))?;
    match read(folder.join(format!("{name}.vk")))? == shipped {
        true => Ok(()),
        false => Err(Fault::harness(format!(
            "the `{name}` circuit does not give the key that the contract ships"
        ))),
    }
}

/// Cargo fetches the contract's crate, checks it against the registry and says where it is.
fn find_circuits() -> Result<String> {
    let project = TempDir::with_prefix("crun-").map_err(failed_on(&env::temp_dir()))?;
    let manifest = format!(
        "[workspace]\n[package]\nname = \"circuits\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n\
         [dependencies]\n{CONTRACT} = \"={CONTRACT_VERSION}\"\n"
    );
    write(project.path(), "Cargo.toml", manifest)?;
    let arguments = ["metadata", "--format-version=1", "--filter-platform=host-tuple"];
    let metadata = run(project.path(), "cargo", arguments)?;
    let find = || {
        let metadata: Value = serde_json::from_slice(&metadata).ok()?;
        let mut packages = metadata["packages"].as_array()?.iter();
        let manifest =
            packages.find(|package| package["name"] == CONTRACT)?["manifest_path"].as_str()?;
        Some(Path::new(manifest).with_file_name("circuits").to_str()?.to_owned())
    };
    find().ok_or_else(|| Fault::harness(format!("Cargo does not say where {CONTRACT} is")))
}

/// Returns the program's standard output.
fn run<'a>(
    folder: &Path,
    program: &str,
    arguments: impl IntoIterator<Item = &'a str>,
) -> Result<Vec<u8>> {
    let mut command = Command::new(program);
    let output = command.args(arguments).current_dir(folder).stdin(Stdio::null()).output();
    let output = output.map_err(|error| {
        Fault::harness(format!("cannot start `{program}`: {error}"))
            .help("`crun setup` needs Node, npm and Cargo on the path")
    })?;
    if interrupt::is_requested() {
        return Err(interrupt::fault());
    }
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(Fault::harness(format!("`{program}` failed ({})", output.status))
        .with_stderr(&output.stderr))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_derived_key_must_equal_the_shipped_one() {
        let folder = TempDir::new().unwrap();
        let folder = folder.path();
        fs::create_dir(folder.join("vks")).unwrap();
        write(folder, "vks/transfer.vk.bin", "shipped").unwrap();
        for (derived, holds) in [("shipped", true), ("another", false)] {
            write(folder, "transfer.vk", derived).unwrap();
            assert_eq!(require_shipped_key(folder, folder, "transfer").is_ok(), holds);
        }
    }
}
