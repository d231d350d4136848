//! Variables, and the places inside them.

use super::Generator;
use super::types::Type;

/// How often to look for a place of some type before giving up.
const ATTEMPTS: usize = 30;

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    /// Neither `const`, nor a loop's counter.
    pub writable: bool,
    pub volatile: bool,
    /// For a loop's counter, a number that it stays under.
    pub below: Option<usize>,
}

impl Variable {
    pub fn local(name: String, ty: Type) -> Self {
        Variable { name, ty, writable: true, volatile: false, below: None }
    }
}

#[derive(Clone)]
pub struct Place {
    pub text: String,
    pub ty: Type,
    writable: bool,
    addressable: bool,
    /// Whether it lasts as long as the program.
    lasting: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    Address,
    /// For a pointer that may be kept anywhere.
    LastingAddress,
}

impl Generator {
    pub fn is_pure(&self) -> bool {
        self.function.as_ref().is_some_and(|function| function.pure)
    }

    pub fn define_global(&mut self) {
        let pointer = self.variables.len() > 4 && self.random.one_in(5);
        let ty = if pointer { self.pointer_type() } else { self.object_type() };
        let is_pointer = matches!(ty, Type::Pointer(_));
        let qualifier = match self.random.below(10) {
            0 if !is_pointer => "const ",
            1 if matches!(ty, Type::Int(_)) => "volatile ",
            _ => "",
        };
        let storage = self.random.pick(&["static ", ""]);
        let name = self.name("@g");
        let zeroed = !is_pointer && self.random.one_in(8);
        let value = if zeroed { String::new() } else { format!(" = {}", self.initializer(&ty, 0)) };
        self.line(format!("{storage}{qualifier}{}{value};", self.declaration(&ty, &name)));
        let (writable, volatile) = (qualifier != "const ", qualifier == "volatile ");
        self.variables.push(Variable { writable, volatile, ..Variable::local(name, ty) });
    }

    pub fn declare_locals(&mut self, most: usize) {
        for _ in 0..self.random.between(0, most) {
            let ty = if self.random.one_in(5) { self.pointer_type() } else { self.object_type() };
            let (name, value) = (self.name("v"), self.initializer(&ty, 2));
            self.line(format!("{} = {value};", self.declaration(&ty, &name)));
            self.variables.push(Variable::local(name, ty));
        }
    }

    /// Hashes some of the variables from the `first` on, so that their values matter.
    pub fn mix_locals(&mut self, first: usize) {
        for variable in self.variables[first..].to_vec().iter().take(12) {
            if !self.is_pure() && self.random.one_in(2) {
                self.mix(&variable.ty, &variable.name);
            }
        }
    }

    /// The type of a pointer to some part of a global, or if none is found, that of an integer.
    pub fn pointer_type(&mut self) -> Type {
        match self.place(Access::LastingAddress, |ty| !matches!(ty, Type::Pointer(_))) {
            Some(place) => Type::Pointer(Box::new(place.ty)),
            None => Type::Int(self.int_type()),
        }
    }

    /// The address of something of a type that [`Self::pointer_type`] found.
    pub fn address(&mut self, target: &Type, access: Access) -> String {
        loop {
            if let Some(place) = self.place(access, |ty| ty == target) {
                return format!("&{}", place.text);
            }
        }
    }

    pub fn place(&mut self, access: Access, wanted: impl Fn(&Type) -> bool) -> Option<Place> {
        if self.function.is_none() && access == Access::Read {
            return None;
        }
        (0..ATTEMPTS).find_map(|_| {
            // Of two variables the later, so that locals are the busier.
            let count = self.variables.len();
            let index = self.random.below(count).max(self.random.below(count));
            let Variable { name, ty, writable, volatile, .. } = self.variables[index].clone();
            let lasting = name.starts_with('@');
            let addressable = writable && !volatile;
            let writable = writable && !(lasting && self.is_pure());
            let mut place = Place { text: name, ty, writable, addressable, lasting };
            loop {
                let inner = self.part_of(&place);
                if wanted(&place.ty) && (inner.is_none() || self.random.one_in(2)) {
                    break;
                }
                place = inner?;
            }
            let allowed = match access {
                Access::Read => true,
                Access::Write => place.writable,
                Access::Address => place.addressable,
                Access::LastingAddress => place.addressable && place.lasting,
            };
            allowed.then_some(place)
        })
    }

    fn part_of(&mut self, whole: &Place) -> Option<Place> {
        let Place { text, addressable, .. } = whole;
        let (text, ty, addressable) = match &whole.ty {
            Type::Array(element, length) => {
                let index = self.index(*length);
                let by_pointer = self.function.is_some() && self.random.one_in(6);
                let text = if by_pointer {
                    format!("(*({text} + {index}))")
                } else {
                    format!("{text}[{index}]")
                };
                (text, (**element).clone(), *addressable)
            }
            Type::Vector(int) => {
                (format!("{text}[{}]", self.index(int.lanes())), Type::Int(*int), false)
            }
            Type::Record(index) => {
                let record = &self.records[*index];
                let member = self.random.below(record.members.len());
                let ty = record.members[member].clone();
                let addressable =
                    *addressable && !record.packed && !matches!(ty, Type::BitField(..));
                (format!("{text}.m{member}"), ty, addressable)
            }
            Type::Pointer(target) if self.function.is_some() => {
                let (text, ty) = (format!("(*{text})"), (**target).clone());
                return Some(Place {
                    text,
                    ty,
                    writable: !self.is_pure(),
                    addressable: true,
                    lasting: false,
                });
            }
            _ => return None,
        };
        Some(Place { text, ty, addressable, ..whole.clone() })
    }

    /// An index under `length`. It uses plain variables only, so that places do not nest for ever.
    fn index(&mut self, length: usize) -> String {
        let named = |keep: &dyn Fn(&Variable) -> bool| -> Vec<String> {
            self.variables.iter().filter(|it| keep(it)).map(|it| it.name.clone()).collect()
        };
        let counters = named(&|it| it.below.is_some_and(|below| below <= length));
        let integers = named(&|it| matches!(it.ty, Type::Int(_)) && !it.volatile);
        if !counters.is_empty() && !self.random.one_in(4) {
            self.random.pick(&counters)
        } else if self.function.is_some() && !integers.is_empty() && self.random.one_in(3) {
            format!("(u32){} % {length}", self.random.pick(&integers))
        } else {
            self.random.below(length).to_string()
        }
    }
}
