//! The deferred command buffer, from a job's outbox to the game's handlers.

use std::any::TypeId;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use spu_data::{Ea, InvalidValue, SpuData, Type};
use spu_sim::batch::{Inspector, Rejection};

use crate::abi::CommandHeader;
use crate::update_type::UpdateHandle;

/// A struct that fragments send.
#[derive(Clone)]
pub(crate) struct CommandType {
    /// A hash of its name, so that a stored fragment does not depend on the order of declarations.
    pub id: u32,
    pub rust_type: TypeId,
    pub ty: Type,
    check: fn(&[u8]) -> Result<(), InvalidValue>,
}

impl CommandType {
    pub fn of<C: SpuData>() -> CommandType {
        let ty = C::describe();
        // FNV-1a.
        let id = ty.name().bytes().fold(0x811C_9DC5, |hash: u32, byte| {
            (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
        });
        CommandType { id, rust_type: TypeId::of::<C>(), ty, check: C::check }
    }
}

/// Tells whether a pool's member was spawned before or after a command came from its slot. Pools
/// belong to no system, so the count is the process's; only the order of two moments has a meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) struct Moment(u64);

static MOMENTS: AtomicU64 = AtomicU64::new(0);

impl Moment {
    pub fn now() -> Moment {
        Moment(MOMENTS.load(Relaxed))
    }

    /// A moment later than all so far.
    fn next() -> Moment {
        Moment(MOMENTS.fetch_add(1, Relaxed) + 1)
    }
}

/// The instance that sent a command.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Sender<'a> {
    /// Its type.
    pub update_type: &'a UpdateHandle,
    /// Its place in its group.
    pub instance: usize,
    /// Its index in the buffer, or the array of addresses, behind the type's first stream.
    pub index: usize,
    address: u32,
    pub(crate) received: Moment,
}

impl Sender<'_> {
    /// The address of the object that holds its element of the type's first stream.
    pub fn address<T>(&self) -> Ea<T> {
        Ea::new(self.address)
    }
}

/// Who is in a group, as far as [`Sender`] tells.
pub(crate) struct Roster {
    pub update_type: UpdateHandle,
    pub indices: Vec<u32>,
    pub addresses: Vec<u32>,
}

/// Splits the first command off an outbox: its header, its payload and the length of its record.
fn first_record(outbox: &[u8]) -> Option<(CommandHeader, &[u8], usize)> {
    let (header, rest) = outbox.split_at_checked(CommandHeader::SIZE)?;
    let header = CommandHeader::read(header);
    let payload = rest.get(..header.length as usize)?;
    Some((header, payload, CommandHeader::SIZE + payload.len().next_multiple_of(16)))
}

/// Holds the commands of a job of `instances` against its type, so that delivering cannot fail.
pub(crate) fn inspector(update_type: &UpdateHandle, instances: u32) -> Inspector {
    let update_type = update_type.clone();
    Arc::new(move |mut outbox| {
        while !outbox.is_empty() {
            let Some((header, payload, length)) = first_record(outbox) else {
                let help = "look for a store through a wild pointer".into();
                return Err(Rejection {
                    pc: 0,
                    cause: "the command buffer has been overwritten".into(),
                    help,
                });
            };
            let pc = header.return_address.wrapping_sub(4);
            check(&update_type, instances, &header, payload)
                .map_err(|(cause, help)| Rejection { pc, cause, help: help.into() })?;
            outbox = outbox.get(length..).unwrap_or_default();
        }
        Ok(())
    })
}

fn check(
    update_type: &UpdateHandle,
    instances: u32,
    header: &CommandHeader,
    payload: &[u8],
) -> Result<(), (String, &'static str)> {
    let Some(command) =
        update_type.declaration().commands.iter().find(|command| command.id == header.command)
    else {
        let cause = format!(
            "command {:#x} is not one that `{}` declares",
            header.command,
            update_type.name()
        );
        return Err((
            cause,
            "declare it with `UpdateType::command`, and send its COMMAND_ constant",
        ));
    };
    let (name, size) = (command.ty.name(), command.ty.size());
    if payload.len() != size {
        let cause = format!("a `{name}` is sent with {} bytes, and it has {size}", payload.len());
        return Err((
            cause,
            "pass its `sizeof`, and rebuild the fragment if the struct has changed",
        ));
    }
    if header.instance >= instances {
        let cause = format!(
            "a `{name}` is sent for instance {} of a job that has {instances}",
            header.instance
        );
        return Err((cause, "count instances from the job's first, not the group's"));
    }
    (command.check)(payload)
        .map_err(|invalid| (format!("in a `{name}`, {invalid}"), "set every field of the command"))
}

/// One job's commands, from `position` on.
struct Pending {
    roster: Arc<Roster>,
    first_instance: usize,
    outbox: Vec<u8>,
    position: usize,
    received: Moment,
}

type Handler<G> = Box<dyn FnMut(&mut G, Sender<'_>, &[u8]) + Send>;

/// Commands that are waiting, in job order, and who takes them.
pub(crate) struct Mailroom<G> {
    handlers: HashMap<TypeId, Handler<G>>,
    pending: VecDeque<Pending>,
}

impl<G> Mailroom<G> {
    pub fn new() -> Self {
        Mailroom { handlers: HashMap::new(), pending: VecDeque::new() }
    }

    pub fn set_handler(&mut self, command: TypeId, handler: Handler<G>) {
        self.handlers.insert(command, handler);
    }

    pub fn handles(&self, command: &CommandType) -> bool {
        self.handlers.contains_key(&command.rust_type)
    }

    pub fn receive(&mut self, roster: &Arc<Roster>, first_instance: usize, outbox: Vec<u8>) {
        if !outbox.is_empty() {
            self.pending.push_back(Pending {
                roster: roster.clone(),
                first_instance,
                outbox,
                position: 0,
                received: Moment::next(),
            });
        }
    }

    /// Each command is struck off before its handler runs, so even a panic repeats none.
    pub fn deliver(&mut self, game: &mut G) -> usize {
        let mut delivered = 0;
        while let Some(Pending { roster, first_instance, outbox, position, received }) =
            self.pending.front_mut()
        {
            let Some((header, payload, length)) = outbox.get(*position..).and_then(first_record)
            else {
                self.pending.pop_front();
                continue;
            };
            *position += length;
            let (update_type, instance) =
                (&roster.update_type, *first_instance + header.instance as usize);
            let sender = Sender {
                update_type,
                instance,
                index: roster.indices[instance] as usize,
                address: roster.addresses[instance],
                received: *received,
            };
            let command = update_type
                .declaration()
                .commands
                .iter()
                .find(|command| command.id == header.command);
            let handler = command.and_then(|command| self.handlers.get_mut(&command.rust_type));
            handler
                .expect("commands are checked when their job ends, and handlers when it is kicked")(
                game, sender, payload,
            );
            delivered += 1;
        }
        delivered
    }
}
