//! The deferred command buffer, from a job's outbox to the game's handlers.

use std::any::TypeId;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use spu_data::{Ea, InvalidValue, Kind, SpuData, Type, ValueCheck};
use spu_sim::FaultKind;

use crate::abi::{
    CMD_COMBINE, CMD_SWEPT_SPHERE, COMMAND_BUFFER_SIZE, CommandHeader, FROM_API, is_system_command,
};
use crate::services::Job;
use crate::stage::BoundGroup;
use crate::update_type::{UpdateHandle, UpdateType};
use crate::values;

/// A struct that fragments send.
#[derive(Clone)]
pub(crate) struct CommandType {
    /// A hash of its name, so that a stored fragment does not depend on the order of declarations.
    pub id: u32,
    pub rust_type: TypeId,
    pub ty: Type,
    check: fn(&[u8]) -> Result<(), InvalidValue>,
    values: &'static ValueCheck,
}

impl CommandType {
    pub fn of<C: SpuData>() -> CommandType {
        let ty = C::describe();
        // FNV-1a.
        let id = ty.name().bytes().fold(0x811C_9DC5, |hash: u32, byte| {
            (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
        });
        CommandType {
            id,
            rust_type: TypeId::of::<C>(),
            ty,
            check: C::check,
            values: ValueCheck::of::<C>(),
        }
    }

    pub fn add<C: SpuData>(commands: &mut Vec<CommandType>) {
        if !commands.iter().any(|command| command.rust_type == TypeId::of::<C>()) {
            commands.push(CommandType::of::<C>());
        }
    }

    /// Says what is wrong with the commands of one type or API.
    pub fn validate(commands: &[CommandType]) -> Result<(), String> {
        if let Some(problem) = commands.iter().find_map(|command| command.problem(commands)) {
            return Err(problem);
        }
        Ok(())
    }

    fn problem(&self, all: &[CommandType]) -> Option<String> {
        let name = self.ty.name();
        let size = self.ty.size();
        let most = COMMAND_BUFFER_SIZE as usize - CommandHeader::SIZE;
        let is_twin =
            |other: &&CommandType| other.id == self.id && other.rust_type != self.rust_type;
        Some(if !matches!(self.ty.kind(), Kind::Struct(_)) {
            format!("command `{name}` is not a struct; wrap it in one, which gives it a name in C")
        } else if size > most {
            format!("command `{name}` has {size} bytes, and the command buffer holds {most}")
        } else if is_system_command(self.id) {
            format!("command `{name}` gets a number of the job system's from its name; rename it")
        } else {
            let twin = all.iter().find(is_twin)?.ty.name();
            format!(
                "commands `{name}` and `{twin}` get the same number from their names; rename one"
            )
        })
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
    /// The address of the object that holds its element of the type's first stream, or null if the
    /// type has none.
    pub fn address<T>(&self) -> Ea<T> {
        Ea::new(self.address)
    }
}

/// Splits the first command off an outbox: its header, its payload and the length of its record.
fn first_record(outbox: &[u8]) -> Option<(CommandHeader, &[u8], usize)> {
    let (header, rest) = outbox.split_at_checked(CommandHeader::SIZE)?;
    let header = CommandHeader::read(header);
    let payload = rest.get(..header.payload_length())?;
    Some((header, payload, CommandHeader::SIZE + payload.len().next_multiple_of(16)))
}

/// The commands of an outbox that has passed its inspection.
pub(crate) fn records(mut outbox: &[u8]) -> impl Iterator<Item = (CommandHeader, &[u8])> {
    std::iter::from_fn(move || {
        let (header, payload, length) = first_record(outbox)?;
        outbox = outbox.get(length..).unwrap_or_default();
        Some((header, payload))
    })
}

/// The command of one of the type's APIs that a record holds, if it is one.
fn api_command<'a>(update: &'a UpdateType, header: &CommandHeader) -> Option<&'a CommandType> {
    if header.instance & FROM_API == 0 {
        return None;
    }
    update.api_commands().find(|command| command.id == header.command)
}

/// Why an outbox is not acceptable.
pub(crate) struct Rejection {
    pub kind: FaultKind,
    /// The instruction to blame.
    pub pc: u32,
    pub cause: String,
    pub help: &'static str,
}

/// Holds the commands of a job against its type, so that delivering cannot fail. With `checks`, their
/// floats and `bool`s must be right too.
pub(crate) fn inspect(mut outbox: &[u8], job: &Job, checks: bool) -> Result<(), Rejection> {
    let quota = job.quota;
    let overwritten = || Rejection {
        kind: FaultKind::BadCommand,
        pc: 0,
        cause: "the command buffer has been overwritten".into(),
        help: "look for a store through a wild pointer",
    };
    let mut handles = quota.first()..quota.first() + quota.count;
    while !outbox.is_empty() {
        let (header, payload, length) = first_record(outbox).ok_or_else(overwritten)?;
        let combining = &job.update().combining;
        let is_intact = match header.command {
            CMD_SWEPT_SPHERE => handles.next() == Some(header.query_handle()),
            CMD_COMBINE => (combining.get(header.instance as usize))
                .is_some_and(|field| field.bytes.len() == payload.len()),
            _ if let Some(append) = header.append() => {
                job.group.worklists.iter().any(|&(block, _)| block == append.block)
                    && (!append.is_of_self || (append.value as usize) < job.instances.len())
            }
            _ => check(job, &header, payload, checks).map(|()| true)?,
        };
        if !is_intact {
            return Err(overwritten());
        }
        outbox = outbox.get(length..).unwrap_or_default();
    }
    Ok(())
}

fn check(job: &Job, header: &CommandHeader, payload: &[u8], checks: bool) -> Result<(), Rejection> {
    let update = job.update();
    let instances = job.instances.len() as u32;
    let from_api = api_command(update, header);
    let return_address =
        if from_api.is_some() { header.instance & !FROM_API } else { header.return_address };
    let pc = return_address.wrapping_sub(4);
    let reject = |cause: String, help: &'static str| {
        Err(Rejection { kind: FaultKind::BadCommand, pc, cause, help })
    };
    let Some(command) = from_api.or_else(|| update.own_command(header.command)) else {
        return reject(
            format!("command {:#x} is not one that `{}` declares", header.command, update.name),
            "declare it with `UpdateType::command`, and send its COMMAND_ constant",
        );
    };
    let name = command.ty.name();
    let size = command.ty.size();
    if payload.len() != size {
        return reject(
            format!("a `{name}` is sent with {} bytes, and it has {size}", payload.len()),
            "pass its `sizeof`, and rebuild the fragment if the struct has changed",
        );
    }
    if from_api.is_none() && header.instance >= instances {
        return reject(
            format!(
                "a `{name}` is sent for instance {} of a job that has {instances}",
                header.instance
            ),
            "count instances from the job's first, not the group's",
        );
    }
    if let Err(invalid) = (command.check)(payload) {
        return reject(format!("in a `{name}`, {invalid}"), "set every field of the command");
    }
    if checks && let Some((problem, help)) = values::bad_field(command.values, payload) {
        let sender = match from_api {
            Some(_) => "an SPU API".into(),
            None => format!("instance {}", job.instances.start + header.instance as usize),
        };
        let cause = format!("in a command that {sender} sends, {problem}");
        return Err(Rejection { kind: FaultKind::BadValue, pc, cause, help });
    }
    Ok(())
}

/// One job's commands.
pub(crate) struct Sent {
    group: Arc<BoundGroup>,
    first_instance: usize,
    outbox: Vec<u8>,
    received: Moment,
}

impl Sent {
    pub fn new(job: &Job, outbox: Vec<u8>) -> Sent {
        let group = job.group.clone();
        Sent { group, first_instance: job.instances.start, outbox, received: Moment::next() }
    }

    /// The sender and the payload of those with this id that no SPU API has sent.
    pub fn own(&self, id: u32) -> impl Iterator<Item = (Sender<'_>, &[u8])> {
        let all = records(&self.outbox);
        let own = all.filter(move |(it, _)| it.command == id && it.instance & FROM_API == 0);
        own.map(|(header, payload)| (self.sender(&header), payload))
    }

    fn sender(&self, header: &CommandHeader) -> Sender<'_> {
        let instance = self.first_instance + header.instance as usize;
        Sender {
            update_type: &self.group.update_type,
            instance,
            index: self.group.indices[instance] as usize,
            address: self.group.object(instance),
            received: self.received,
        }
    }
}

/// Those from `position` on wait for their handlers.
struct Pending {
    sent: Sent,
    position: usize,
    /// The ids of those that tasks have had.
    taken: Vec<u32>,
}

type Handler<G> = Box<dyn FnMut(&mut G, Sender<'_>, &[u8]) + Send>;
type ApiHandler<G> = Box<dyn FnMut(&mut G, &[u8]) + Send>;

/// Commands that are waiting, in job order, and who takes them.
pub(crate) struct Mailroom<G> {
    handlers: HashMap<TypeId, Handler<G>>,
    api_handlers: HashMap<TypeId, ApiHandler<G>>,
    pending: VecDeque<Pending>,
}

impl<G> Mailroom<G> {
    pub fn new() -> Self {
        Mailroom {
            handlers: HashMap::new(),
            api_handlers: HashMap::new(),
            pending: VecDeque::new(),
        }
    }

    pub fn set_handler(&mut self, command: TypeId, handler: Handler<G>) {
        self.handlers.insert(command, handler);
    }

    pub fn set_api_handler(&mut self, command: TypeId, handler: ApiHandler<G>) {
        self.api_handlers.insert(command, handler);
    }

    pub fn handles_for_api(&self, command: &CommandType) -> bool {
        self.api_handlers.contains_key(&command.rust_type)
    }

    pub fn handles(&self, command: &CommandType) -> bool {
        self.handlers.contains_key(&command.rust_type)
    }

    pub fn receive(&mut self, sent: Sent, taken: &[u32]) {
        self.pending.push_back(Pending { sent, position: 0, taken: taken.into() });
    }

    /// Each command is struck off before its handler runs, so even a panic repeats none.
    pub fn deliver(&mut self, game: &mut G) -> usize {
        const CHECKED: &str =
            "commands are checked when their job ends, and handlers when it is kicked";
        let mut delivered = 0;
        while let Some(Pending { sent, position, taken }) = self.pending.front_mut() {
            let Some((header, payload, length)) =
                sent.outbox.get(*position..).and_then(first_record)
            else {
                self.pending.pop_front();
                continue;
            };
            *position += length;
            if is_system_command(header.command) {
                continue;
            }
            let update = sent.group.update_type.declaration();
            if let Some(command) = api_command(update, &header) {
                self.api_handlers.get_mut(&command.rust_type).expect(CHECKED)(game, payload);
            } else if taken.contains(&header.command) {
                continue;
            } else {
                let command = update.own_command(header.command).expect(CHECKED);
                let handler = self.handlers.get_mut(&command.rust_type).expect(CHECKED);
                handler(game, sent.sender(&header), payload);
            }
            delivered += 1;
        }
        delivered
    }
}
