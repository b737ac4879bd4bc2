//! `receipt.mobile_binding`, which stands for all the mobile parties of a session.

use crun_core::hash::{Digest, Hasher};
use crun_core::{Fault, Result};

use super::driver::SessionHandle;
use crate::names::Role;
use crate::world::View;

/// One party's own binding, or a hash of those of several. `None` until all have bound.
pub fn combined(view: &View) -> Option<Digest> {
    match view.mobile_bindings[..] {
        [] => None,
        [(_, binding)] => binding,
        ref several => {
            let mut hasher = Hasher::new("crun/signing/bindings");
            for (_, binding) in several {
                hasher.raw(&binding.as_ref()?.0);
            }
            Some(hasher.finish())
        }
    }
}

impl SessionHandle {
    /// Fails an `operator` that the combined binding, as read after `steps`, would satisfy wrongly.
    pub fn admit_binding(&self, operator: &str, steps: usize) -> Result<()> {
        let (world, log) = (self.handle.world(), self.handle.log());
        let config = &world.config;
        if config.with_role(Role::Mobile).next().is_none() {
            let message = "no peer of this world is `mobile`, so no session has a binding";
            return Err(Fault::input(message).help("give a signer the role `mobile`"));
        }
        let bindings_within = |steps: usize| {
            let views = log.journal.iter().take(steps).flat_map(|entry| &entry.views);
            let own = views.filter(|view| view.session == self.number);
            own.map(|view| &view.mobile_bindings[..]).filter(|bindings| bindings.len() > 1)
        };
        if operator == "stable" {
            // One party may bind again before another has bound at all.
            let history = Vec::from_iter(bindings_within(usize::MAX));
            let mut changes = history.windows(2).flat_map(|pair| pair[0].iter().zip(pair[1]));
            if let Some(((peer, _), _)) = changes.find(|(old, new)| old.1.is_some() && old != new) {
                let alias = config.alias(*peer);
                let message = format!("`stable` does not hold: the binding of `{alias}` changed");
                return Err(
                    Fault::failed(message).help("a restart without `vault` loses a binding")
                );
            }
        } else if let Some(bindings) = bindings_within(steps).next_back()
            && let Some((bound, _)) = bindings.iter().find(|(_, binding)| binding.is_some())
            && let Some((unbound, _)) = bindings.iter().find(|(_, binding)| binding.is_none())
        {
            let (bound, unbound) = (config.alias(*bound), config.alias(*unbound));
            return Err(Fault::failed(format!(
                "`{bound}` is bound and `{unbound}` is not, so `{operator}` cannot hold of both"
            ))
            .help(
                "for one party, check `evidence(#{ class: \"MobileNodeReceipt\", peer: ... })`",
            ));
        }
        Ok(())
    }
}
