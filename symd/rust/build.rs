//! Finds libsymd through pkg-config.
use std::env;
use std::process::{Command, exit};

fn main() {
    for variable in ["PKG_CONFIG", "PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR", "PKG_CONFIG_SYSROOT_DIR"]
    {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    let tool = env::var_os("PKG_CONFIG").unwrap_or_else(|| "pkg-config".into());
    let wanted = concat!("symd >= ", env!("CARGO_PKG_VERSION"));
    let flags = match Command::new(tool).args(["--libs", wanted]).output() {
        Ok(output) if output.status.success() => output.stdout,
        Ok(output) => fail(&String::from_utf8_lossy(&output.stderr)),
        Err(error) => fail(&format!("cannot run pkg-config: {error}")),
    };
    for flag in words(&String::from_utf8_lossy(&flags)) {
        if let Some(folder) = flag.strip_prefix("-L") {
            println!("cargo::rustc-link-search=native={folder}");
        } else if let Some(library) = flag.strip_prefix("-l") {
            println!("cargo::rustc-link-lib={library}");
        }
    }
}

/// pkg-config puts a backslash before a space that is part of a path.
fn words(line: &str) -> Vec<String> {
    line.replace("\\ ", "\0").split_whitespace().map(|word| word.replace('\0', " ")).collect()
}

fn fail(cause: &str) -> ! {
    eprintln!("{}", cause.trim_end());
    eprintln!("Install libsymd, or add the folder that has symd.pc to PKG_CONFIG_PATH.");
    exit(1)
}
